/**
 * The server's folder as releases have left it: after a checkpoint, more bodies, and kill -9. It must open for ever, so none is
 * ever changed or removed. `STORE=version-N` adds one for a new format. Version 1 is from commit b658682.
 */
import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { expectClose } from '../harness.ts';
import { FAMILIES } from '../recovery/families.ts';
import { newState, serve } from './client.ts';

const STORED = fileURLToPath(new URL('stored', import.meta.url));
const QUERIES = {
  trend: FAMILIES.trend.queries[0],
  'top?lateness=15': FAMILIES.top.queries[0],
  pattern: FAMILIES.pattern.queries[0],
  rdf: FAMILIES.rdf.queries[0],
  formats: 'FROM f TREND SUM(value) PER 1 WITHIN 4 EMIT EVERY 2',
  failed: 'FROM bad TREND value PER 1 WITHIN 10 EMIT EVERY 10 RETURN to',
};

function bodiesOf(stream, { header, rows }) {
  return [0, 1, 2].map((third) => [stream, header + rows.slice(40 * third, 40 * third + 40).join('')]);
}

/** Each of these is cut into several batches, which the journal's bookmarks count. */
const long = (time) => `time,value,note\n${`${time},1,${'x'.repeat(999)}\n`.repeat(1100)}`;
const arrow = (time) =>
  tableToIPC(tableFromArrays({ time: [time, time, time + 1], value: [1, 2, 3] }, { maxBatchRows: 2 }), {});

const [csv, trig] = [bodiesOf('s', FAMILIES.trend.streamOf(120)), bodiesOf('urn:in', FAMILIES.rdf.streamOf(120))];
const PHASES = [
  [csv[0], trig[0], ['f', arrow(0)], ['bad', 'time,value\n1,1\n11,1\n'], ['bad', 'time,value\n1e100,1\n']],
  [csv[1], trig[1], ['f', long(2)], ['f', '{"time":3,"value":4}'], ['f', '[{"time":4,"value":5}]'], ['f', arrow(5)]],
  [csv[2], trig[2], ['f', 'time,value\n9,1\n']],
];

async function define(server) {
  await server.put('formats', 'FROM f TREND value PER 1 EMIT EVERY 1');
  await server.post('f', 'time,value\n1,1\n3,1\n');
  for (const [name, text] of Object.entries(QUERIES)) await server.put(name, text);
}

async function send(server, phase) {
  const receipts = [];
  for (const [at, [stream, body]] of PHASES[phase].entries())
    receipts.push((await server.post(stream, body, `${phase}.${at}`)).body);
  return receipts;
}

async function contentsOf(server) {
  const contents = [];
  for (const { name, text, options, error, stats } of await server.get('/queries')) {
    const { headers } = await server.ask('GET', `/queries/${name}/answers`);
    const [first, answers] = [headers.get('First-Sequence'), await server.answers(name)];
    expect(answers.length).toBeGreaterThan(0);
    contents.push({ name, text, options, hasFailed: !!error, stats: error ? null : stats, first, answers });
  }
  return contents;
}

if (process.env.STORE) {
  const start = () => serve(join(STORED, process.env.STORE), { workers: 2, args: ['--checkpoint-every', '1 hour'] });
  const first = await start();
  await define(first);
  await send(first, 0);
  await first.stop('SIGTERM');
  const second = await start();
  await send(second, 1);
  await second.stop();
}

test.each(readdirSync(STORED))('%s goes on as a server that was never stopped', async (version) => {
  const state = newState();
  cpSync(join(STORED, version), state, { recursive: true });
  const [resumed, clean] = await Promise.all([serve(state), serve()]);
  await define(clean);
  for (const phase of [0, 1]) {
    const receipts = await send(clean, phase);
    expect(await send(resumed, phase)).toEqual(receipts.map(({ body }) => ({ body, duplicate: true })));
  }
  expect(await send(resumed, 2)).toEqual(await send(clean, 2));
  expectClose(await contentsOf(resumed), await contentsOf(clean), 1e-9);
});
