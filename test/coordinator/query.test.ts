import { Readable, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Cluster, DataError, QueryError, UsageError } from '../../coordinator/index.ts';
import { answersOf, clusterOf, csvFrom, expectClose, fileWith } from '../harness.ts';
import { dice, randomRows } from '../worlds.ts';

const line = (length, slope = 2) => Array.from({ length }, (_, time) => ({ time, value: slope * time }));
const start = async (text, options = {}, workers = 2) => (await clusterOf(workers)).query(text, options);
const EVERY_10 = 'TREND value PER 1 WITHIN 10 EMIT EVERY 10';

describe('sources', () => {
  const rows = line(50).map((row) => ({ ...row, site: row.time % 2 ? 'a' : 'b' }));
  const column = (name) => rows.map((row) => row[name]);
  const shared = (numbers) => Object.assign(new Float64Array(new SharedArrayBuffer(8 * numbers.length)), numbers);
  const site = {
    codes: Object.assign(
      new Uint8Array(new SharedArrayBuffer(50)),
      rows.map(({ time }) => time % 2),
    ),
    values: ['b', 'a'],
  };
  const ndjson = rows.map((row) => JSON.stringify(row)).join('\n');
  async function* slowly(items) {
    for (const item of items) yield await sleep(0, item);
  }
  test.each(
    Object.entries({
      rows: () => rows,
      'an iterator of rows': () => rows.values(),
      'an async iterable of arrays': () => slowly([rows.slice(0, 20), rows.slice(20)]),
      'plain columns': () => ({ time: column('time'), value: Int32Array.from(column('value')), site: column('site') }),
      'shared columns': () => ({ time: shared(column('time')), value: shared(column('value')), site }),
      'a CSV file': () => fileWith(csvFrom(rows)),
      'two files, the later first': () => [fileWith(csvFrom(rows.slice(30))), fileWith(csvFrom(rows.slice(0, 30)))],
      'an NDJSON file': () => fileWith(ndjson, 'ndjson'),
      'a stream cut anywhere': () => Readable.from(csvFrom(rows).match(/.{1,7}/gs), { objectMode: false }),
      'a web stream': () => new Blob([ndjson]).stream(),
    }),
  )('%s', async (_, source) => {
    const answers = await answersOf(
      'TREND value PER 1 BY site WITHIN 30 EMIT EVERY 25 RETURN to, site, count, slope',
      source(),
      { workers: 2 },
    );
    const expected = [
      [25, 'a', 12],
      [25, 'b', 13],
      [50, 'a', 15],
      [50, 'b', 15],
    ];
    expectClose(
      answers,
      expected.map(([to, name, count]) => ({ to, site: name, count, slope: 2 })),
    );
  });

  test('dates may be Date objects, text or milliseconds', async () => {
    const dates = [0, 1, 2].map((day) => new Date(Date.UTC(2024, 0, 1 + day)));
    for (const time of [dates, dates.map((date) => date.toISOString()), { dates: Float64Array.from(dates, Number) }]) {
      expect(await answersOf('TREND value PER 1 day RETURN from, slope', { time, value: [1, 2, 3] })).toEqual([
        { from: '2024-01-01T00:00:00Z', slope: 1 },
      ]);
    }
  });

  test('so may the dates and nested objects of a row', async () => {
    function* reused() {
      const row = { time: new Date(0), inner: { value: 0 } };
      for (let second = 0; second < 4; second++, row.inner.value++, row.time.setUTCSeconds(second)) yield row;
    }
    expect(await answersOf('TREND inner.value PER 1 second RETURN slope', reused())).toEqual([{ slope: 1 }]);
  });

  test('times too large for their steps are refused', async () => {
    await expect(answersOf(EVERY_10.replaceAll('10', '1'), [{ time: 1.7e18, value: 1 }])).rejects.toThrow(
      /too many digits/,
    );
  });

  test('pushed data may be reused at once', async () => {
    for (const workers of [0, 2]) {
      const query = await start('FROM s (ALTERNATIVES BY time) TREND value PER 1 RETURN slope', {}, workers);
      const row = { time: 0, value: 0 };
      const columns = { time: new Float64Array(1), value: new Float64Array(1) };
      for (let time = 0; time < 6; time += 2) {
        await query.push(Object.assign(row, { time, value: 3 * time }));
        [columns.time[0], columns.value[0]] = [time + 1, 3 * time + 3];
        await query.push(columns);
      }
      [row.value, columns.value[0]] = [99, 99];
      await query.end();
      expectClose(await query.toArray(), [{ slope: 3 }]);
    }
  });

  test.each([
    [{ time: [1, 2], value: [1] }, /differ in length/],
    [{ time: [1, 2], value: { codes: Uint8Array.of(0, 7), values: [1] } }, /code that is not among/],
    [[{ time: 1, value: 1 }, 5], /must be an object/],
    ['no/such.csv', /no such file/],
    [42, /Cannot consume/],
  ])('%j is refused', (source, message) => expect(answersOf('TREND value PER 1', source)).rejects.toThrow(message));

  test('a column may be absent from the first rows of a stream, but not from all', async () => {
    const rows = [
      { time: 1, value: 1 },
      { time: 2, value: 2, zone: 'n' },
    ];
    expect(await answersOf('TREND value PER 1 BY zone RETURN zone', slowly(rows), { batchRows: 1 })).toEqual([
      { zone: 'n' },
      { zone: null },
    ]);
    await expect(answersOf('TREND value PER 1 BY region', slowly(rows), { batchRows: 1 })).rejects.toThrow(
      /Unknown column region/,
    );
  });

  test('a probability that comes after the first rows is not ignored', async () => {
    const rows = [
      { time: 1, value: 1 },
      { time: 2, value: 2, prob: 0.5 },
    ];
    await expect(answersOf('TREND value PER 1', slowly(rows), { batchRows: 1 })).rejects.toThrow(/COALESCE\(prob, 1\)/);
  });
});

describe('order', () => {
  test('a shuffled file that is larger than the sort memory gives the answers of the sorted one', async () => {
    const die = dice(3);
    const rows = randomRows(die, 60_000, true, () => ({ site: die.pick('abc'), value: die.below(9) }));
    const text = 'FROM s (ALTERNATIVES BY obj) TREND SUM(value) PER 100 BY ROLLUP(site) WITHIN 5000 EMIT EVERY 2000';
    const expected = await answersOf(text, rows);
    expect(expected.length).toBeGreaterThan(100);
    for (const order of [die.shuffled(rows), rows.toReversed()]) {
      expectClose(
        await answersOf(text, fileWith(csvFrom(order)), { workers: 2, sortMemory: 1, batchRows: 9000 }),
        expected,
      );
    }
  });

  test('an answer leaves as soon as the clock allows', async () => {
    const input = new PassThrough();
    const query = await start(EVERY_10);
    void query.consume(input);
    const answers = query[Symbol.asyncIterator]();
    input.write('time,value\n1,1\n2,3\n10,0\n');
    expect((await answers.next()).value).toMatchObject({ to: 10, slope: 2 });
    input.end();
    expect((await answers.next()).value).toMatchObject({ to: 20, count: 1 });
  });

  test.each(['TREND value PER 1 minute', 'TOP 1 BY value'])('%s refuses a row dated 9999 at once', async (verb) => {
    const text = `${verb} EMIT EVERY 1 minute`;
    const rows = ['2024-01-01T00:00', '9999-01-01T00:00', '2024-01-01T00:01'].map((time) => ({ time, value: 1 }));
    await expect(answersOf(text, rows)).rejects.toThrow(/9999-01-01.*--max-gap/);
    await expect(answersOf(text, rows.values())).rejects.toThrow(/row 2: .*--max-gap/);
    expect(await answersOf(text, rows.values(), { onError: 'skip' })).toHaveLength(2);
    expect(await answersOf(`${text} WITHIN 1 minute`, rows)).toHaveLength(3);
  });

  test('advanceTo moves the clock through silence', async () => {
    const query = await start(EVERY_10);
    await query.push(line(3));
    await query.advanceTo(10);
    for await (const answer of query) {
      expect(answer).toMatchObject({ to: 10, count: 3 });
      break;
    }
    await expect(query.push(line(1))).rejects.toThrow(/reader left/);
  });

  test('the wall clock does so by itself', async () => {
    const query = await start('TREND value PER 1 second EMIT EVERY 100 milliseconds', { clock: 'wall' });
    await query.push({ time: new Date(Date.now() + 500), value: 1 });
    const answers = query[Symbol.asyncIterator]();
    expect((await answers.next()).value).toMatchObject({ count: 1 });
    await answers.return();
  });

  describe.each([1, 100])('late rows, in batches of %i', (batchRows) => {
    const rows = [1, 2, 11, 3, 12, 9].map((time) => ({ time, value: time }));
    test('end the query with an error after its answers', async () => {
      const query = await start(EVERY_10, { batchRows });
      void query.consume(rows.values());
      const counts = [];
      const read = async () => {
        for await (const { count } of query) counts.push(count);
      };
      await expect(read()).rejects.toThrow(/2 late rows. --lateness 8 /);
      expect(counts).toEqual([2, 2]);
      expect(query.notices.join()).toMatch(/row 4: the row at 3 is late/);
    });
    test('can be kept instead', async () => {
      const late = [];
      await answersOf(EVERY_10, rows.values(), { batchRows, late: (row) => late.push(row.time) });
      expect(late).toEqual([3, 9]);
    });
    test('are let in by the lateness that was advised', async () => {
      expect((await answersOf(EVERY_10, rows.values(), { batchRows, lateness: 8 })).map(({ count }) => count)).toEqual([
        4, 2,
      ]);
    });
  });
});

describe('current', () => {
  test.each([
    'TREND value PER 1',
    'FROM s (ALTERNATIVES BY time) TREND SUM(value) PER 1',
    'TREND SUM(value) PER 1 WITHIN 7 EMIT EVERY 1',
    EVERY_10,
  ])('%s answers now, and goes on as if it had not', async (text) => {
    const rows = [...line(15), ...line(30, 5).slice(15)];
    const query = await start(text);
    expect(await query.current()).toEqual([]);
    await query.push(rows.slice(0, 15));
    expectClose(
      (await query.current()).map(({ slope }) => slope),
      [2],
    );
    await query.push(rows.slice(15));
    await query.end();
    expectClose(await query.toArray(), await answersOf(text, rows));
  });
});

describe('the end of a query', () => {
  test('pushing everything before reading any answer does not deadlock', async () => {
    const query = await start('TREND value PER 1 BY key EMIT EVERY 1');
    for (let time = 0; time < 130; time++)
      await query.push({
        time: new Float64Array(10_000).fill(time),
        value: new Float64Array(10_000),
        key: Int32Array.from({ length: 10_000 }, (_, key) => key),
      });
    await query.end();
    let count = 0;
    for await (const answers of query.batches()) count += answers.length;
    expect(count).toBe(130 * 10_000);
  });

  test('the rows before a bad one still give their answers', async () => {
    const query = await start(EVERY_10);
    void query.consume(Readable.from(['time,value\n1,1\n2,3\n10,0\n11,oops\n20,1\n']));
    const answers = query[Symbol.asyncIterator]();
    expect((await answers.next()).value).toMatchObject({ to: 10 });
    await expect(answers.next()).rejects.toThrow(/input, line 5, column value: "oops" is not a number/);
  });

  test('errors keep their class across threads', async () => {
    const tooLikely = [0.7, 0.6].map((prob) => ({ time: 1, obj: 'o', value: 1, prob }));
    await expect(
      answersOf('FROM s (ALTERNATIVES BY obj) TREND value PER 1', tooLikely, { workers: 2 }),
    ).rejects.toBeInstanceOf(DataError);
    await expect(answersOf('TREND valu PER 1', line(2), { workers: 2 })).rejects.toBeInstanceOf(QueryError);
    await expect(start('TREND value PER 1', { latenes: 1 })).rejects.toBeInstanceOf(UsageError);
  });

  test('a step that takes too long ends its query, and no other', async () => {
    const text = `SELECT ?x WHERE { BIND(REGEX("${'a'.repeat(60)}!", "^([a-z]+ ?)+$") AS ?x) }`;
    await expect(answersOf(text, [], { workers: 2, stepSeconds: 0.3 })).rejects.toThrow(/took more than 0.3 s/);
    expect(await answersOf('TREND value PER 1', line(3), { workers: 2, stepSeconds: 60 })).toHaveLength(1);
  });

  test('a signal stops a query that waits for input', async () => {
    const stop = new AbortController();
    const query = await start(EVERY_10, { signal: stop.signal });
    const consumed = query.consume(new PassThrough());
    stop.abort(new Error('enough'));
    await expect(query.toArray()).rejects.toThrow('enough');
    await expect(consumed).rejects.toThrow('enough');
  });

  test('a worker that keeps dying ends the query, and the cluster goes on', async () => {
    const kill = (thread) => setTimeout(() => thread.terminate(), 5);
    process.on('worker', kill);
    const cluster = await Cluster.start({ workers: 1 });
    const doomed = await cluster.query(EVERY_10);
    void doomed.consume(line(5).values());
    await expect(doomed.toArray()).rejects.toThrow(/Worker 1 died.*3 deaths at one place/);
    process.off('worker', kill);

    const next = await cluster.query('TREND value PER 1 RETURN slope');
    void next.consume(line(5));
    expect(await next.toArray()).toEqual([{ slope: 2 }]);
    expect((await cluster.stats()).workers[0].rows).toBe(5);

    const unfinished = await cluster.query(EVERY_10);
    await cluster.close();
    await expect(unfinished.toArray()).rejects.toThrow(/closed/);
  });
});
