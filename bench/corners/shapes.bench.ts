/** Awkward inputs, each through the verbs and the ways in that it strains. */
import { temporaryPath } from '../command.ts';
import { scaled } from '../measure.ts';
import { timeCorners, type Corner } from './corner.ts';
import { fileOf, peer, readerOf, type Shape } from './inputs.ts';
import {
  BEST_OF_EACH,
  LINE,
  MOMENTS,
  PATTERN,
  TICKS,
  TOP,
  below,
  events,
  lineSql,
  sorting,
  tickOf,
  trend,
  type Question,
} from './questions.ts';
import { RARER_WAYS, WAYS, byCommand, byPeerProcess } from './ways.ts';

const ALL_WAYS = { ...WAYS, ...RARER_WAYS };
const ROWS = TICKS * scaled(100_000);
/** For rows that are ten times as long, or have as many answers. */
const FEWER = ROWS / 10;
const TICK = tickOf(ROWS);

const cornersOf = (name: string, shape: Shape, question: Question, ...ways: (keyof typeof ALL_WAYS)[]): Corner[] =>
  ways.map((way) => ({
    name: `${name}, ${way}`,
    rows: shape.rows,
    only: question.only,
    family: name,
    prepare: () => ALL_WAYS[way](shape, question),
  }));

const numbered = (prefix: string, count: number, sql: (at: number) => string): Record<string, string> =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${prefix}${at}`, sql(at)]));

const many = events(ROWS, { site: `'site' || ${below(ROWS / 10, 2)}` });
const skewed = events(ROWS, { site: `'site' || if(${below(10, 5)} > 0, 0, ${below(1000, 2)})` });
const shuffled = events(ROWS, {}, 'hash(i)');
const dated = events(ROWS, { time: 'make_timestamp((1700000000 + i) * 1000000)' });
const wordy = events(FEWER, {
  site: `'The "' || ${below(1000, 2)} || '" station, by the river'`,
  note: `repeat('Seen, and "noted" by ' || i || '. ', 8) || chr(10) || 'Später mehr.'`,
});
const wide = events(
  FEWER,
  numbered('extra', 55, (at) => (at % 3 ? `${below(1e5, at + 9)} / 100` : `'tag' || ${below(50, at + 9)}`)),
);
const THREE_COLUMNS: Question = {
  text: `FROM input (PROBABILITY 1) ${trend(FEWER).text}`,
  sql: (source) => trend(FEWER).sql(`(SELECT time, site, value, 1 AS prob FROM ${source})`),
};

const TUMBLING: Question = {
  text: `TREND SUM(value) PER ${TICK} PARTIAL BY site WITHIN ${10 * TICK} EMIT EVERY ${10 * TICK} RETURN site, to, ${LINE}`,
  sql: (source) => `SELECT site, (t // 10 + 1) * ${10 * TICK} AS "to", ${lineSql(10, 't % 10')}
    FROM (SELECT site, time // ${TICK} AS t, ${MOMENTS} FROM ${source}) GROUP BY ALL`,
};

/** Four alternatives an object, which are a quarter of a tick apart, or anywhere in the file. */
const OBJECT = `i // ${TICK} * ${TICK} + i % ${TICK} % ${Math.ceil(TICK / 4)}`;
const apart = { time: `i // ${TICK} * ${TICK}`, object: OBJECT, site: `'site' || ${below(1000, 2, OBJECT)}` };
const alternatives = (order?: string): Shape => events(ROWS, { ...apart, prob: `(1 + ${below(25, 4)}) / 100` }, order);
const OF_OBJECTS: Question = {
  text: `FROM input (ALTERNATIVES BY object) ${trend(ROWS).text}`,
  sql: (source) => `SELECT site, ${lineSql(TICKS)} FROM (
    SELECT site, time // ${TICK} AS t, sum(prob) AS n, sum(prob * value) AS y, sum(prob * value * value) - y * y AS v
    FROM ${source} GROUP BY site, time, object) GROUP BY site`,
};

const dimensions = numbered('d', 6, (at) => `'v' || ${below(4, at + 9)}`);
const SIX = Object.keys(dimensions).join(', ');
const CUBE: Question = {
  text: `TREND SUM(value) PER ${TICK} PARTIAL BY CUBE(${SIX}) RETURN ${SIX}, ${LINE}`,
  sql: (source) => `SELECT ${SIX}, ${lineSql(TICKS)} FROM (
    SELECT ${SIX}, t, sum(n) AS n, sum(y) AS y, sum(v) AS v
    FROM (SELECT ${SIX}, time // ${TICK} AS t, ${MOMENTS} FROM ${source}) GROUP BY ALL) GROUP BY CUBE(${SIX})`,
};

/** Both write a file, which DuckDB then sums up: `fields` has the site, the time and the value as each file names them. */
function written(name: string, text: string, sql: string, format: string, fields = 'site, time, value'): Corner {
  const shape = events(FEWER);
  const [ours, theirs] = ['ours', 'theirs'].map((whose) => temporaryPath(`${whose}.${format}`));
  const sums = (path: string, list: string) => async () =>
    (
      await peer.runAndReadAll(`SELECT site, count(*), sum(time * value::DOUBLE)
        FROM (SELECT ${list} FROM '${path}') AS answers(site, time, value) GROUP BY site`)
    ).getRowObjectsJS();
  return {
    name: `an answer a row, ${name}, to ${format.toUpperCase()}`,
    rows: FEWER,
    async prepare() {
      const path = await fileOf(shape, 'csv');
      const query = `${sql} FROM ${await readerOf(shape, 'csv', path)}`;
      return {
        ours: () => (byCommand(text, path, false, ours), sums(ours, fields)),
        theirs: () => (
          byPeerProcess(query, undefined, theirs),
          sums(theirs, format === 'csv' ? 'site, time, value' : fields)
        ),
      };
    },
  };
}
const EACH = 'PATTERN SEQ(ANY a) WITHIN 1';
const FIELDS = `${EACH} RETURN a.site AS site, time, a.value AS value, confidence`;
const WHOLE = `SELECT time, prob AS confidence, {a: {time: time, type: type, site: site, value: value, prob: prob}} AS events`;
const LATEST = 'TOP 1 BY value WITHIN 1 EVENTS EMIT EVERY 1 EVENTS RETURN site, value';
const LISTED = 'SELECT time, [{probability: prob, row: {site: site, value: value}}] AS top';

await timeCorners('Shapes, beside DuckDB', [
  ...cornersOf('a million cells, TREND', many, trend(ROWS), 'CSV', 'Parquet'),
  ...cornersOf('a million partitions, TOP', many, BEST_OF_EACH, 'CSV'),
  ...cornersOf('a million keys, PATTERN', many, PATTERN, 'CSV'),
  ...cornersOf('skew, TREND', skewed, trend(ROWS), 'CSV'),
  ...cornersOf('skew, TOP', skewed, BEST_OF_EACH, 'CSV'),
  ...cornersOf('skew, PATTERN', skewed, PATTERN, 'CSV'),
  ...cornersOf('long text, TREND', wordy, trend(FEWER), 'CSV', 'NDJSON'),
  ...cornersOf('3 of 60 columns, TREND', wide, THREE_COLUMNS, 'rows', 'CSV', 'NDJSON', 'Arrow', 'Parquet'),
  ...cornersOf(
    'dates, TREND',
    dated,
    trend(ROWS, `${TICK} seconds`, '(epoch(time) - 1700000000)'),
    'CSV',
    'NDJSON',
    'Arrow',
    'Parquet',
  ),
  ...cornersOf(
    'other files, TREND',
    events(ROWS),
    trend(ROWS),
    ...(Object.keys(RARER_WAYS) as (keyof typeof RARER_WAYS)[]),
  ),
  ...cornersOf('unordered, TREND', shuffled, TUMBLING, 'CSV'),
  ...cornersOf('unordered, TOP', shuffled, sorting(TOP.text), 'CSV'),
  ...cornersOf('unordered, PATTERN', shuffled, sorting(PATTERN.text), 'CSV'),
  ...cornersOf('alternatives apart, TREND', alternatives(), OF_OBJECTS, 'CSV'),
  ...cornersOf('alternatives anywhere, TREND', alternatives('hash(i)'), OF_OBJECTS, 'CSV'),
  ...cornersOf('CUBE of 6, TREND', events(ROWS, dimensions), CUBE, 'CSV'),
  ...['ndjson', 'csv'].map((format) =>
    written('PATTERN', FIELDS, 'SELECT site, time, value, prob AS confidence', format),
  ),
  written('PATTERN with whole rows', EACH, WHOLE, 'ndjson', 'events.a.site, time, events.a.value'),
  written('TOP', LATEST, LISTED, 'ndjson', 'top[1].row.site, time, top[1].row.value'),
]);
