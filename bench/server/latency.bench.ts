/** From sending a body to hearing the answers that it allows, at a tenth of the rate at which one sender can post. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, printTable, scaled, verdict } from '../measure.ts';
import { serve } from './serving.ts';

const SITES = 100;
const ROWS = 2000;
const SECONDS = scaled(5);
const QUERY = 'TREND SUM(value) PER 1 BY site WITHIN 10 EMIT EVERY 1';

const server = await serve();

/** A body holds one time, so it closes the window of the one before. */
function bodiesOf(count: number, rows: number): Buffer[] {
  const lines = Array.from({ length: rows }, (_, row) => `#,site${row % SITES},${(row % 9973) / 100}\n`).join('');
  return Array.from({ length: count }, (_, time) =>
    Buffer.from(`time,site,value\n${lines.replaceAll('#', `${time}`)}`),
  );
}

/** In bodies a second. */
async function peak(): Promise<number> {
  const bodies = bodiesOf(scaled(100), ROWS);
  await server.ask('PUT', '/queries/q', QUERY);
  const start = performance.now();
  for (const body of bodies) await server.ask('POST', '/streams/input', body);
  const time = performance.now() - start;
  await server.ask('DELETE', '/queries/q');
  return (1000 * bodies.length) / time;
}

/** Each delay is from the time at which a body was due, so that one slow body does not hide those behind it. */
async function delays(bodies: readonly Buffer[], pace: number, hasStalled: boolean): Promise<number[]> {
  await server.ask('PUT', '/queries/q', QUERY);
  const stalled = hasStalled ? await server.follow('q') : undefined;
  const events = await server.follow('q');
  const start = performance.now();
  const dueAt = (body: number): number => start + (1000 * body) / pace;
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
const pace = (await peak()) / 10;
const bodies = bodiesOf(Math.max(5, Math.ceil(SECONDS * pace)), ROWS);
const lines = [];
for (const hasStalled of [false, true]) {
  const sorted = await delays(bodies, pace, hasStalled);
  const at = (share: number): number => sorted[Math.floor(share * sorted.length)];
  lines.push([
    hasStalled ? 'With a stalled one' : 'Alone',
    `${figure(at(0.5))} ms`,
    ...verdict(at(0.99), '≤', 50, ' ms'),
  ]);
}
printTable(
  `Latency of ${bodies.length} bodies of ${ROWS} rows, at ${figure(pace)} a second`,
  ['Subscriber', 'Median', '99th percentile', 'Target', ''],
  lines,
);
await server.stop();
