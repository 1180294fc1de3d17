/** From sending a body to hearing the answers that it allows, at a tenth of the rows a second that the server can take. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, printTable, rate, scaled, verdict } from '../measure.ts';
import { serve } from './serving.ts';

const SITES = 100;
const BODIES_A_SECOND = 100;
const BODIES = Math.max(20, scaled(400));
const QUERY = 'TREND SUM(value) PER 1 BY site WITHIN 10 EMIT EVERY 1';

const server = await serve();

/** A body holds one time, so it closes the window of the one before. */
function bodiesOf(count: number, rows: number): Buffer[] {
  const lines = Array.from({ length: rows }, (_, row) => `#,site${row % SITES},${(row % 9973) / 100}\n`).join('');
  return Array.from({ length: count }, (_, time) =>
    Buffer.from(`time,site,value\n${lines.replaceAll('#', `${time}`)}`),
  );
}

async function peak(): Promise<number> {
  const [count, rows] = [12, scaled(250_000)];
  const bodies = bodiesOf(count, rows);
  await server.ask('PUT', '/queries/q', QUERY);
  const start = performance.now();
  for (const body of bodies) await server.ask('POST', '/streams/input', body);
  const time = performance.now() - start;
  await server.ask('DELETE', '/queries/q');
  return (count * rows) / time;
}

/** Each delay is from the time at which a body was due, so that one slow body does not hide those behind it. */
async function delays(bodies: readonly Buffer[], hasStalled: boolean): Promise<number[]> {
  await server.ask('PUT', '/queries/q', QUERY);
  const stalled = hasStalled ? await server.follow('q') : undefined;
  const events = await server.follow('q');
  const start = performance.now();
  const dueAt = (body: number): number => start + (1000 * body) / BODIES_A_SECOND;
  const all: number[] = [];
  const listen = async (): Promise<void> => {
    let rest = '';
    for await (const piece of events.setEncoding('utf8')) {
      const now = performance.now();
      const whole = (rest + piece).split('\n\n');
      rest = whole.pop() as string;
      for (const event of whole) if (event !== ':') all.push(now - dueAt(Number(/"to":(\d+)/.exec(event)?.[1])));
    }
  };
  const listening = listen();
  for (const [at, body] of bodies.entries()) {
    if (dueAt(at) > performance.now()) await sleep(dueAt(at) - performance.now());
    await server.ask('POST', '/streams/input', body);
  }
  await server.ask('DELETE', '/queries/q');
  await listening;
  stalled?.destroy();
  assert.ok(all.length >= (bodies.length - 2) * SITES);
  return all.toSorted((a, b) => a - b);
}

await peak();
const rowsAMs = await peak();
const rows = Math.max(SITES, Math.ceil((100 * rowsAMs) / BODIES_A_SECOND));
const bodies = bodiesOf(BODIES, rows);
await delays(bodies.slice(0, BODIES / 4), false);
const lines = [];
for (const hasStalled of [false, true]) {
  const sorted = await delays(bodies, hasStalled);
  const at = (share: number): number => sorted[Math.floor(share * sorted.length)];
  lines.push([
    hasStalled ? 'With a stalled one' : 'Alone',
    `${figure(at(0.5))} ms`,
    ...verdict(at(0.99), '≤', 50, ' ms'),
  ]);
}
printTable(
  `Latency at ${rate(rows * BODIES_A_SECOND, 1000)}, of a peak of ${rate(rowsAMs, 1)}`,
  ['Subscriber', 'Median', '99th percentile', 'Target', ''],
  lines,
);
await server.stop();
