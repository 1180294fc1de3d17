/**
 * The same answers in DuckDB's SQL. Dimensions are ENUMs, and each cuboid is rolled up from the one below.
 * Allowing a larger perfect hash table, so that one holds every cell and tick, made it slower.
 */
import { DIMENSIONS, TICK, TICKS } from './workload.ts';

const LEVELS = [4, 3, 2, 1, 0];
const kept = (level: number): string =>
  DIMENSIONS.slice(0, level)
    .map((name) => `${name}, `)
    .join('');
const padded = (level: number): string =>
  DIMENSIONS.map((name, at) => (at < level ? name : `NULL AS ${name}`)).join(', ');

export const SETUP = [
  'SET preserve_insertion_order = false',
  ...DIMENSIONS.map(
    (name) =>
      `CREATE TYPE ${name}_type AS ENUM (${Array.from({ length: 10 }, (_, code) => `'${name}${code}'`).join(', ')})`,
  ),
].join(';');

/** `others` has the types of further columns, and those that differ. */
export function readCsv(path: string, others: Record<string, string> = {}): string {
  const types = {
    time: 'INTEGER',
    ...Object.fromEntries(DIMENSIONS.map((name) => [name, `${name}_type`])),
    value: 'DOUBLE',
    prob: 'DOUBLE',
  };
  const columns = Object.entries({ ...types, ...others }).map(([name, type]) => `'${name}': '${type}'`);
  return `read_csv('${path}', header = true, auto_detect = false, columns = {${columns.join(', ')}})`;
}

const TICK_OF = `time // ${TICK} AS t`;

/** Tables `ticks4` to `ticks0`: each cell's expected count n, and the mean y and variance v of its total, by tick. */
export function independentTicks(source: string): string {
  return LEVELS.map((level) =>
    level === 4
      ? `ticks4 AS MATERIALIZED (SELECT ${kept(4)}${TICK_OF}, sum(prob) n, sum(prob * value) y, sum(prob * (1 - prob) * value * value) v FROM ${source} GROUP BY ALL)`
      : `ticks${level} AS MATERIALIZED (SELECT ${kept(level)}t, sum(n) n, sum(y) y, sum(v) v FROM ticks${level + 1} GROUP BY ALL)`,
  ).join(',\n');
}

/** Alternatives exclude each other, so every cuboid needs each object's mean in each cell before it can square it. */
export function alternativeTicks(source: string): string {
  return LEVELS.flatMap((level) => [
    level === 4
      ? `objects4 AS MATERIALIZED (SELECT object, ${kept(4)}${TICK_OF}, sum(prob) n, sum(prob * value) y, sum(prob * value * value) yy FROM ${source} GROUP BY ALL)`
      : `objects${level} AS MATERIALIZED (SELECT object, ${kept(level)}t, sum(n) n, sum(y) y, sum(yy) yy FROM objects${level + 1} GROUP BY ALL)`,
    `ticks${level} AS (SELECT ${kept(level)}t, sum(n) n, sum(y) y, sum(yy - y * y) v FROM objects${level} GROUP BY ALL)`,
  ]).join(',\n');
}

const SUMS = { n: 'n', y: 'y', ty: 't * y', yy: 'y * y', v: 'v', tv: 't * v', ttv: 't * t * v' };
const sums = (each: (name: string, term: string) => string): string =>
  Object.entries(SUMS)
    .map(([name, term]) => `${each(name, term)} ${name}`)
    .join(', ');

/** From `cells`, which has the SUMS of the `ticks` ticks before tick `stop`. */
const LINES = `
  SELECT stop * ${TICK} AS "to", ${DIMENSIONS.join(', ')}, n AS count, slope, y / ticks - slope * centre AS intercept, sqrt(slope_v) AS slope_sd,
    sqrt(abs(v / ticks / ticks - 2 * centre * level_v + centre * centre * slope_v)) AS intercept_sd, level_v - centre * slope_v AS covariance,
    CASE WHEN ticks > 2 THEN sqrt(greatest(0, yy - y * y / ticks - slope * slope * sxx) / (ticks - 2) / sxx) END AS scatter_sd
  FROM (SELECT *, stop - centre AS mid, nullif(ticks * (ticks * ticks - 1) / 12, 0) AS sxx, (ty - mid * y) / sxx AS slope,
          abs(ttv - 2 * mid * tv + mid * mid * v) / sxx / sxx AS slope_v, (tv - mid * v) / sxx / ticks AS level_v
        FROM (SELECT *, (ticks + 1) / 2 AS centre FROM cells))`;

export function wholeSql(ticks: string): string {
  const cells = LEVELS.map(
    (level) =>
      `SELECT ${padded(level)}, ${TICKS} AS stop, ${TICKS} AS ticks, ${sums((_, term) => `sum(${term})`)} FROM ticks${level} GROUP BY ALL`,
  );
  return `WITH ${ticks}, cells AS (${cells.join(' UNION ALL ')}) ${LINES}`;
}

/** An answer at every tick, about the last `width`. A cell has one also at the ticks where it has no row. */
export function slidingSql(ticks: string, width: number): string {
  const cells = LEVELS.map((level) => {
    const names = DIMENSIONS.slice(0, level).join(', ');
    const grid =
      level === 0
        ? 'ticks0'
        : `(SELECT DISTINCT ${names} FROM ticks${level}) CROSS JOIN (SELECT range::INTEGER t FROM range(${TICKS})) LEFT JOIN ticks${level} USING (${names}, t)`;
    return `SELECT ${padded(level)}, t + 1 AS stop, least(t + 1, ${width}) AS ticks, ${sums((_, term) => `sum(${term}) OVER w`)} FROM ${grid}
            WINDOW w AS (${names && `PARTITION BY ${names}`} ORDER BY t ROWS ${width - 1} PRECEDING)`;
  });
  return `WITH ${ticks}, cells AS (${cells.join(' UNION ALL ')}) ${LINES} WHERE n > 0`;
}
