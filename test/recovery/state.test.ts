import { appendFileSync, mkdtempSync, readFileSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answersOf, cli, clusterOf, csvFrom, fileWith, folder } from '../harness.ts';

const QUERY = 'TREND value PER 1 WITHIN 10 EMIT EVERY 10 RETURN to, count';
const rowsFrom = (first, length) => Array.from({ length }, (_, at) => ({ time: first + at, value: at }));
const newFolder = () => mkdtempSync(join(folder, 'state-'));
const live = (rows, options, text = QUERY) => answersOf(text, rows.values(), options);
const filesIn = (state, kind) =>
  readdirSync(state)
    .filter((name) => name.startsWith(kind))
    .map((name) => join(state, name));

test('a stream goes on across restarts, with its answers numbered, until it is finished', async () => {
  const state = newFolder();
  expect(await live(rowsFrom(0, 15), { state })).toEqual([{ sequence: 1, to: 10, count: 10 }]);
  expect(await live([], { state, workers: 2 })).toEqual([]);
  expect(await live(rowsFrom(15, 7), { state, workers: 3, finish: true })).toEqual([
    { sequence: 2, to: 20, count: 10 },
    { sequence: 3, to: 30, count: 2 },
  ]);
  await expect(live(rowsFrom(30, 1), { state })).rejects.toThrow(/has finished, and takes no more rows/);
});

test('answers that were never read come again', async () => {
  const state = newFolder();
  const query = await (await clusterOf(0)).query(QUERY, { state });
  await query.push(rowsFrom(0, 25));
  for await (const { sequence } of query) if (sequence === 1) break;
  expect((await live([], { state })).map(({ sequence }) => sequence)).toEqual([1, 2]);
});

test('another query, option, kind of input, file or process is refused', async () => {
  const state = newFolder();
  await live(rowsFrom(0, 5), { state });
  await expect(live([], { state }, `${QUERY}, slope`)).rejects.toThrow(/another query/);
  await expect(live([], { state, lateness: 3 })).rejects.toThrow(/another option lateness/);
  await expect(answersOf(QUERY, rowsFrom(0, 5), { state })).rejects.toThrow(/another kind of input/);
  await expect(live([], { state: folder })).rejects.toThrow(/has other files in it/);

  const holder = await (await clusterOf(0)).query(QUERY, { state });
  expect(cli(['run', '-e', QUERY, '--state', state])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Another run is using/),
  });
  await Promise.all([holder.pause(), holder.toArray()]);

  const [other, path] = [newFolder(), fileWith(csvFrom(rowsFrom(0, 15)))];
  expect(await answersOf(QUERY, path, { state: other })).toHaveLength(2);
  expect(await answersOf(QUERY, path, { state: other })).toEqual([]);
  writeFileSync(path, csvFrom(rowsFrom(1, 15)));
  await expect(answersOf(QUERY, path, { state: other })).rejects.toThrow(/input has changed/);
});

test('a query that did not fit its columns can be put right in the same folder', async () => {
  const state = newFolder();
  await expect(live(rowsFrom(0, 15), { state }, QUERY.replace('value', 'valeu'))).rejects.toThrow(/Unknown column/);
  expect(await live(rowsFrom(0, 15), { state })).toHaveLength(1);
});

test('a bad row in the journal can be skipped, and late rows are kept once', () => {
  const [state, late] = [newFolder(), fileWith('')];
  const args = ['run', '-e', QUERY, '--state', state, '--late', late];
  expect(cli(args, 'time,value\n1,1\n11,1\n2,1\n12,oops\n13,1\n').status).toBe(1);
  expect(cli([...args, '--on-error', 'skip', '--finish']).stdout).toContain('{"sequence":2,"to":20,"count":2}');
  expect(readFileSync(late, 'utf8')).toBe('{"time":"2","value":"1"}\n');
});

test('a bad row on a pipe loses none of the rows that were read after it', () => {
  const args = ['run', '-e', QUERY, '--state', newFolder(), '--batch-rows', '100'];
  expect(cli(args, csvFrom(rowsFrom(0, 3000)).replace('\n1,1\n', '\n1,oops\n')).status).toBe(1);
  expect(cli([...args, '--missing', 'oops']).stderr).toMatch(/Paused after 3,000 rows/);
});

test('a restart cuts no file but its own output, and notices a changed header', () => {
  const [args, mine] = [['run', '-e', QUERY, '--state', newFolder()], fileWith('mine\n'.repeat(99))];
  cli([...args, '-o', fileWith('')], csvFrom(rowsFrom(0, 12)));
  expect(cli([...args, '-o', mine, '--overwrite']).stderr).toMatch(/is not the output that this run has been writing/);
  expect(readFileSync(mine, 'utf8')).toHaveLength(5 * 99);

  const path = fileWith('time,value,other\n1,2,3\n');
  const again = ['run', '-e', QUERY, '--state', newFolder(), path];
  expect(cli(again).status).toBe(0);
  writeFileSync(path, 'time,other,value\n1,2,3\n');
  expect(cli(again).stderr).toMatch(/input has changed/);
});

test('a late row fails the run that met it, and no later one', async () => {
  const state = newFolder();
  await expect(
    live(
      [1, 11, 2].map((time) => ({ time, value: 0 })),
      { state },
    ),
  ).rejects.toThrow(/1 late row/);
  appendFileSync(filesIn(state, 'journal')[0], Buffer.alloc(512));
  expect(await live([], { state, finish: true })).toHaveLength(1);
});

test('a CSV output has one header, however often the run is paused', () => {
  const [state, output] = [newFolder(), fileWith('from,to,count,slope,intercept\nstale')];
  for (const first of [0, 12, 24]) {
    expect(cli(['run', '-e', QUERY, '--state', state, '-o', output], csvFrom(rowsFrom(first, 12))).status).toBe(0);
    appendFileSync(output, '40,half a li');
  }
  cli(['run', '-e', QUERY, '--state', state, '-o', output, '--finish']);
  expect(readFileSync(output, 'utf8')).toBe('to,count\n10,10\n20,10\n30,10\n40,6\n');
});

test('a journal that is cut short loses its last batch, and one that is damaged is refused', async () => {
  const state = newFolder();
  await live(rowsFrom(0, 6), { state, batchRows: 2 });
  const [journal] = filesIn(state, 'journal');
  const whole = readFileSync(journal);
  truncateSync(journal, whole.length - 5);
  await expect(live([], { state })).rejects.toThrow(/no whole checkpoint has the journal that it needs/);
  for (const path of filesIn(state, 'checkpoint')) truncateSync(path, 20);
  writeFileSync(journal, whole.with(100, whole[100] ^ 1));
  await expect(live([], { state })).rejects.toThrow(/is damaged in journal-0/);
  writeFileSync(journal, whole.subarray(0, -5));
  expect(await live([], { state, finish: true })).toEqual([{ sequence: 1, to: 10, count: 4 }]);
});

test('a restarted pipe reads numbers as it did before, unless it is told otherwise', async () => {
  const valuesAfter = async (first, second, decimal?) => {
    const state = newFolder();
    const run = (rows, options?) =>
      answersOf('TOP 9 BY -time RETURN value + 0 AS value', new Blob(['time;value\n', rows]).stream(), {
        state,
        ...options,
      });
    await run(first).catch((error) => expect(error.message).toMatch(/--decimal/));
    return (await run(second, { finish: true, decimal }))[0].top.map(({ row }) => row.value);
  };
  expect(await valuesAfter('1;1,5\n', '2;1.234\n3;1,234\n')).toEqual([1.5, 1234, 1.234]);
  expect(await valuesAfter('1;1.5\n', '2;1,234\n')).toEqual([1.5, 1234]);
  expect(await valuesAfter('1;1,5\n', '2;1.234\n3;2.5\n')).toEqual([1.5, 1.234, 2.5]);
  expect(await valuesAfter('1;1,5\n', '2;1.234\n', '.')).toEqual([1.5, 1.234]);
  // The first run stops at its row, and asks for the option.
  expect(await valuesAfter('1;1,234\n', '2;1,5\n', ',')).toEqual([1.234, 1.5]);
});

test('a later file may not quietly change the decimal mark', async () => {
  const files = ['1;1,5\n', '2;7\n', '3;1.234\n'].map((rows) => fileWith(`time;value\n${rows}`));
  await expect(answersOf(QUERY, files)).rejects.toThrow(/line 2, column value: .1.234. could .*--decimal/);
});

test('a row that was skipped for being far ahead stays out after a restart', async () => {
  const options = { state: newFolder(), onError: 'skip', maxGap: 100 };
  const text = 'TOP 1 BY value EMIT EVERY 10 RETURN value';
  const rows = [1, 5000, 2].map((time) => ({ time, value: time }));
  await live(rows, options, text);
  const answers = await live([{ time: 11, value: 11 }], { ...options, finish: true }, text);
  expect(answers.map(({ time, top }) => [time, top[0].row.value])).toEqual([
    [10, 2],
    [20, 11],
  ]);
});

test('a query that outgrows its memory stops, and names the option', async () => {
  function* everNewCells() {
    for (let first = 0; ; first += 50_000)
      yield {
        time: new Float64Array(50_000),
        value: new Float64Array(50_000),
        id: Int32Array.from({ length: 50_000 }, (_, at) => first + at),
      };
  }
  await expect(answersOf('TREND value PER 1 BY id', everNewCells(), { workers: 2, maxMemory: 100 })).rejects.toThrow(
    /--max-memory/,
  );
});
