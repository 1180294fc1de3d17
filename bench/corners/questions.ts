/** The stream that most corners share, and what is asked of it, in our language and in DuckDB's. */
import type { Shape } from './inputs.ts';

export type Question = {
  readonly text: string;
  /** DuckDB's query on a source. */
  readonly sql: (source: string) => string;
  /** What that does, if it does not give the same answers. */
  readonly only?: 'reads' | 'sorts';
};

export const TICKS = 100;

/** A whole number below `size`, which depends only on the row and the seed. */
export const below = (size: number, seed: number, of = 'i'): string =>
  `(hash(hash(${of}) // 2 + ${seed}) % ${size})::INTEGER`;

/** One event a unit of time, of five types, at 1,000 sites. */
export const events = (rows: number, columns: Record<string, string> = {}, order?: string): Shape => ({
  rows,
  order,
  columns: {
    time: 'i',
    type: `chr(65 + ${below(5, 1)})`,
    site: `'site' || ${below(1000, 2)}`,
    value: `${below(1e6, 3)} / 1000`,
    prob: `(50 + ${below(51, 4)}) / 100`,
    ...columns,
  },
});

export const tickOf = (rows: number): number => Math.ceil(rows / TICKS);

/** DuckDB has to decode each of these columns, and can take none of it from a file's statistics. */
export function reading(text: string, numbers: string[], texts: string[]): Question {
  const sums = [...numbers.map((name) => `fsum(${name})`), ...texts.map((name) => `sum(strlen(${name}))`)];
  return { text, only: 'reads', sql: (source) => `SELECT ${sums.join(', ')} FROM ${source}` };
}

export const sorting = (text: string): Question => ({
  text,
  only: 'sorts',
  sql: (source) => `CREATE OR REPLACE TEMP TABLE sorted AS FROM ${source} ORDER BY time`,
});

/** The line through `ticks` totals, from rows that each have a tick `t`, a count `n`, a mean `y` and a variance `v`. */
export function lineSql(ticks: number, t = 't'): string {
  const [x, sxx] = [`(${t} - ${(ticks - 1) / 2}::DOUBLE)`, (ticks * (ticks * ticks - 1)) / 12];
  return `sum(n) AS count, sum(${x} * y) / ${sxx} AS slope, sqrt(sum(${x} * ${x} * v)) / ${sxx} AS slope_sd`;
}

export const LINE = 'count, slope, slope_sd';
export const MOMENTS = 'prob AS n, prob * value AS y, prob * (1 - prob) * value * value AS v';

export const trend = (rows: number, per = String(tickOf(rows)), time = 'time'): Question => ({
  text: `TREND SUM(value) PER ${per} PARTIAL BY site RETURN site, ${LINE}`,
  sql: (source) => `SELECT site, ${lineSql(TICKS)}
    FROM (SELECT site, ${time}::BIGINT // ${tickOf(rows)} AS t, ${MOMENTS} FROM ${source}) GROUP BY site`,
});

const NUMBERS = ['time', 'value', 'prob'];

export const conf = (rows: number): Question =>
  reading(
    `TREND SUM(value) PER ${tickOf(rows)} BY site HAVING CONF(slope > 0) > 0.9 RETURN site, slope, low, high`,
    NUMBERS,
    ['site'],
  );

export const TOP = reading('TOP 20 BY value WITHIN 100000 EVENTS EMIT ON CHANGE RETURN site, value', NUMBERS, ['site']);

export const PATTERN = reading(
  `PATTERN SEQ(A a, B b, C c) WHERE [site] AND b.value > a.value WITHIN 10000 HAVING CONF(*) > 0.5
   RETURN site, a.time AS first, time, confidence`,
  NUMBERS,
  ['type', 'site'],
);

/** On certain rows, DuckDB can give a top-k too. */
export const BEST_OF_EACH: Question = {
  text: 'FROM input (PROBABILITY 1) TOP 3 BY value PARTITION BY site RETURN site, value',
  sql: (source) => `SELECT site, unnest(max(value, 3)) AS value FROM ${source} GROUP BY site`,
};
