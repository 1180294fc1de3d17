import { appendFileSync, cpSync, mkdtempSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AnswerStore, KEPT_ANSWER_BYTES } from '../../coordinator/apps/server/answer-store.ts';
import { Log } from '../../coordinator/apps/server/log.ts';
import { seededRandom } from '../../operators/shared/probability/random.ts';
import { answersOf, csvFrom, expectClose, folder } from '../harness.ts';
import { serve } from './client.ts';

const QUERIES = {
  sums: 'FROM s TREND SUM(value) PER 1 BY site WITHIN 4 EMIT EVERY 2',
  whole: 'FROM s TREND COUNT(*) PER 1',
  best: 'FROM s TREND value PER 1 WITHIN 10 EMIT EVERY 10',
};
const OFTEN = ['--checkpoint-every', '20 milliseconds'];

const filesIn = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).flatMap((each) =>
    each.isFile() ? join(each.parentPath, each.name) : [],
  );

test('across kill -9, each body counts once in every query, and answers keep their ids', async () => {
  const random = seededRandom(8);
  // Every third body makes several batches, so that a crash can come in the middle of one.
  const bodies = Array.from({ length: 36 }, (_, body) => {
    const length = body % 3 === 2 ? 3000 : 6;
    const note = body % 3 === 2 ? 'x'.repeat(800) : 'x';
    return Array.from({ length }, (__, row) => ({
      time: 3 * body + Math.floor((3 * row) / length),
      site: 'abc'[row % 3],
      value: Math.floor(100 * random()),
      note,
    }));
  });
  const texts = bodies.map(csvFrom);
  const rowsIn = (count) => bodies.slice(0, count).flat().length;
  let server = await serve(undefined, { args: OFTEN });
  for (const [name, text] of Object.entries(QUERIES)) await server.put(name, text);

  const seen = [];
  let acknowledged = 0;
  const send = async (to, end) => {
    for (; acknowledged < end; acknowledged++) {
      expect((await to.post('s', texts[acknowledged], `key ${acknowledged}`)).status).toBe(200);
    }
  };
  for (const [round, end] of [5, 11, 17, 23, 29].entries()) {
    await send(server, end);
    seen.push(await server.answers('sums'));
    const sending = server.post('s', texts[end], `key ${end}`).catch(() => {});
    await sleep(round * 15);
    await server.stop();
    await sending;
    server = await serve(server.state, { workers: round % 3, args: OFTEN });
    const counts = new Set((await server.get('/queries')).map(({ stats }) => stats.rows));
    expect([...counts]).toBeOneOf([[rowsIn(end)], [rowsIn(end + 1)]]);
  }
  await send(server, bodies.length);
  expect(await server.stop('SIGTERM')).toBe(0);

  server = await serve(server.state);
  expect((await server.post('s', texts[0], 'key 0')).body).toEqual({ body: 1, duplicate: true });
  expect((await server.get('/queries')).map(({ stats }) => stats.rows)).toEqual(Array(3).fill(rowsIn(Infinity)));
  const rows = bodies.flat().map(({ time, site, value }) => ({ time, site, value }));
  expectClose(await server.get('/queries/whole/current'), await answersOf(QUERIES.whole, rows));
  const answers = await server.answers('sums');
  expectClose(
    answers,
    (await answersOf(QUERIES.sums, rows)).filter(({ to }) => to <= rows.at(-1).time),
  );
  for (const earlier of seen) expectClose(answers.slice(0, earlier.length), earlier);
}, 90_000);

test('the wall clock, and a query of two RDF streams, go on after kill -9', async () => {
  let server = await serve();
  const counts = 'FROM s TREND COUNT(*) PER 100 milliseconds WITHIN 1 second EMIT EVERY 1 second';
  await server.put('wall?clock=wall&lateness=1+second', counts);
  await server.put(
    'rdf',
    `PREFIX : <http://example.org/> SELECT (COUNT(*) AS ?n)
    FROM NAMED WINDOW :v ON :a [RANGE PT10S STEP PT10S] FROM NAMED WINDOW :w ON :b [RANGE PT10S STEP PT10S]
    WHERE { WINDOW :v { ?x :p 1 } WINDOW :w { ?y :p 1 } }`,
  );
  const post = (stream, second) =>
    server.post(
      `http://example.org/${stream}`,
      `<g${second}> { [] <http://example.org/p> 1 } <g${second}> <http://www.w3.org/ns/prov#generatedAtTime>
      "2024-01-01T00:00:${second}Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .`,
    );
  for (const [at, stream] of ['a', 'b', 'a', 'b'].entries()) await post(stream, 11 + at);
  await server.post('s', `time\n${new Date(Date.now() + 500).toISOString()}\n`);
  await sleep(250);
  await server.stop();

  server = await serve(server.state);
  await post('a', 15);
  await post('b', 25);
  expect(await server.answers('rdf')).toMatchObject([{ bindings: { n: 6 } }]);
  expect(await (await server.follow('wall'))(1)).toMatchObject([[1, {}]]);
  expect((await server.get('/queries/wall')).stats).toMatchObject({ rows: 1, late: 0 });
}, 30_000);

test('the log forgets the bodies that checkpoints have, but not their keys', async () => {
  let server = await serve(undefined, { args: OFTEN });
  await server.put('sums', QUERIES.sums);
  const bodyAt = (time) => `time,site,value,note\n${`${time},a,1,${'x'.repeat(9000)}\n`.repeat(1000)}`;
  for (let time = 0; time < 13; time++) {
    await server.post('s', bodyAt(time), `key ${time}`);
    await sleep(100);
  }
  await server.stop();
  expect(filesIn(server.state).filter((path) => path.endsWith(join('bodies', 'log-1')))).toEqual([]);
  server = await serve(server.state);
  expect((await server.post('s', bodyAt(0), 'key 0')).body.duplicate).toBe(true);
  expect((await server.get('/queries/sums')).stats.rows).toBe(13_000);
}, 60_000);

test('a log drops an entry that a crash cut short, and refuses one that is damaged', async () => {
  const path = mkdtempSync(join(folder, 'log-'));
  const log = new Log(path, 1000);
  await Promise.all(['one', 'two'].map((text) => log.append({}, [Buffer.from(text)])));
  await log.close();
  const [file] = filesIn(path);
  const whole = readFileSync(file);
  for (let length = 1; length < whole.length / 2; length++) {
    appendFileSync(file, whole.subarray(0, length));
    expect([new Log(path, 1000).end, statSync(file).size]).toEqual([3, whole.length]);
  }
  writeFileSync(file, whole.toString('latin1').replace('one', 'uno'), 'latin1');
  expect(() => new Log(path, 1000)).toThrow('is damaged in entry 1');
});

test('answers go back to a checkpoint, and only the latest are kept', async () => {
  const path = mkdtempSync(join(folder, 'answers-'));
  const reopened = async (old, point) => {
    await old.close();
    const store = new AnswerStore(path);
    await store.restore(point);
    return store;
  };
  let store = new AnswerStore(path);
  store.add([{ n: 1 }]);
  const first = await store.secure();
  store.add([{ n: 2 }, { n: 3 }]);
  await store.secure();
  store = await reopened(store, first);
  expect(store.count).toBe(1);
  store.add([{ n: 2 }]);
  store = await reopened(store, await store.secure());
  expect(store.after(0)).toEqual({ first: 1, count: 2, text: '{"n":1}\n{"n":2}\n' });

  for (let n = 3; n <= 20; n++) store.add([{ n, text: 'x'.repeat(KEPT_ANSWER_BYTES / 16) }]);
  store = await reopened(store, await store.secure());
  expect([store.first, store.count, JSON.parse(store.after(0).text).n]).toEqual([5, 20, 5]);
  await store.close();
});

test('a failed query keeps its answers across a restart, and its replacement goes on with their ids', async () => {
  let server = await serve();
  await server.put('q', 'FROM s TREND value PER 1 WITHIN 10 EMIT EVERY 10 RETURN to');
  await server.post('s', 'time,value\n1,1\n11,1\n');
  await server.post('s', 'time,value\n1e100,1\n');
  await server.stop('SIGTERM');
  server = await serve(server.state);
  expect((await server.get('/queries/q')).error).toMatch(/too many digits/);
  expect((await server.answers('q'))[0]).toEqual({ to: 10 });

  const known = (await server.answers('q')).length;
  await server.put('q', 'FROM s TREND value PER 1 EMIT EVERY 5 RETURN to');
  await server.post('s', 'time,value\n21,1\n26,1\n');
  expect(await server.answers('q', `?after=${known}`)).toEqual([{ to: 25 }]);
});

test('a body that was logged just before a crash is not late by the wall clock, however long the restart takes', async () => {
  let server = await serve();
  await server.put('q?clock=wall', 'FROM s TREND COUNT(*) PER 1 second WITHIN 1 second EMIT EVERY 1 second');
  await server.post('s', `time\n${new Date().toISOString()}\n`);
  await server.stop();

  const log = new Log(dirname(filesIn(server.state).find((path) => path.includes('bodies'))), 1 << 20);
  const arrival = Date.now();
  const body = Buffer.from(`time\n${`${new Date(arrival).toISOString()}\n`.repeat(100)}`);
  await Promise.all(Array.from({ length: 300 }, () => log.append({ key: '', arrival }, [body])));
  await log.close();
  server = await serve(server.state);
  expect((await server.get('/queries/q')).stats).toMatchObject({ rows: 30_001, late: 0 });
});

test('a stream is deleted with the last query that reads it, or else at the next start', async () => {
  let server = await serve();
  const streams = join(server.state, 'streams');
  for (const name of ['sums', 'whole']) await server.put(name, QUERIES[name]);
  const post = async () => (await server.post('s', 'time,site,value\n1,a,1\n', 'key')).body;
  await post();
  const [name] = readdirSync(streams);
  cpSync(join(streams, name), join(streams, 'left by a crash'), { recursive: true });
  await server.ask('DELETE', '/queries/sums');
  await server.put('whole', QUERIES.best);
  await server.stop();

  server = await serve(server.state);
  expect([readdirSync(streams), await post()]).toEqual([[name], { body: 1, duplicate: true }]);
  await server.put('whole', QUERIES.best.replace('FROM s', 'FROM other'));
  await server.ask('DELETE', '/queries/whole');
  expect(readdirSync(streams)).toEqual([]);
  await server.put('sums', QUERIES.sums);
  expect(await post()).toMatchObject({ body: 1, queries: { sums: { rows: 1 } } });
});

test("a body's numbers are not read by another decimal mark than its stream's, before or after kill -9", async () => {
  let server = await serve();
  await server.put('q', 'FROM s TOP 9 BY value RETURN value');
  await server.post('s', 'time;value\n1;1,5\n');
  const ambiguous = async () => (await server.post('s', 'time;value\n2;1.234\n2;2,345\n')).body.queries.q;
  expect(await ambiguous()).toMatchObject({ unreadable: 1, problems: [expect.stringMatching(/could have a decimal/)] });
  await server.stop();
  server = await serve(server.state);
  expect(await ambiguous()).toMatchObject({ unreadable: 1 });
  const [{ top }] = await server.get('/queries/q/current');
  expect(top.map(({ row }) => row.value)).toEqual([2.345, 2.345, 1.5]);
});
