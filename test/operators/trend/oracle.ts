/** TREND by its definition: a line is fitted in every world. */
import { keepRows, objectsOf, randomRows, worldsOf } from '../../worlds.ts';

const GROUPINGS = {
  '': [[]],
  'BY region, kind': [['region', 'kind']],
  'BY ROLLUP(region, kind)': [[], ['region'], ['region', 'kind']],
  'BY CUBE(region, kind)': [[], ['region'], ['kind'], ['region', 'kind']],
};

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

export function randomCase(die, objectCount?) {
  const hasAlternatives = die.chance(0.5);
  const isCertain = !hasAlternatives && die.chance(0.3);
  const measure = die.pick(['value', 'value', 'SUM(value)', 'SUM(value)', 'COUNT(*)']);
  const per = die.pick([1, 1, 2, 3]);
  const step = measure === 'value' ? 1 : per;
  const columns = () => ({
    region: die.pick(['US', 'US', 'UK']),
    kind: die.pick('xxy'),
    value: die.below(40) - 8,
    error: die.below(8) / 4,
  });
  const sorted = randomRows(die, objectCount ?? 3 + die.below(5), hasAlternatives, columns).map((row) =>
    isCertain ? { ...row, prob: 1 } : row,
  );
  const shape = {
    hasAlternatives,
    isCertain,
    measure,
    per,
    isNoisy: measure !== 'COUNT(*)' && die.chance(0.4),
    within: die.pick([undefined, 2 * step, 3 * step, 5 * step]),
    every: die.pick([undefined, step, 2 * step, 3 * step]),
    grouping: die.pick(Object.keys(GROUPINGS)),
    floor: die.pick([undefined, undefined, 2]),
  };
  const text = [
    hasAlternatives && 'FROM input (ALTERNATIVES BY obj)',
    isCertain && 'FROM input (PROBABILITY 1)',
    `TREND ${shape.isNoisy ? measure.replace('value', 'value ± error') : measure} PER ${per} ${shape.grouping}`,
    shape.floor && `WHERE value > ${shape.floor}`,
    shape.within && `WITHIN ${shape.within}`,
    shape.every && `EMIT EVERY ${shape.every}`,
  ];
  return { ...shape, text: text.filter(Boolean).join(' '), rows: die.chance(0.4) ? die.shuffled(sorted) : sorted };
}

/** Each window's `from` and `to`, and the whole times [low, high) that it holds. */
function windowsOf({ rows, measure, per, within = 1e6, every }) {
  const times = [...new Set(rows.map(({ time }) => time))].toSorted((a, b) => a - b);
  const [first, last] = [times[0], times.at(-1)];
  if (times.length === 0) return [];
  const ends = [];
  for (let end = (Math.floor(first / every) + 1) * every; end - every <= last; end += every) ends.push(end);
  if (measure === 'value') {
    if (!every) return [{ from: Math.max(first, last - within), to: last, low: last - within + 1, high: last + 1 }];
    return ends.map((end) => ({ from: Math.max(first, end - within), to: end, low: end - within, high: end }));
  }
  let [start, stop] = [Math.floor(first / per) * per, (Math.floor(last / per) + 1) * per];
  if (2 * first - times[1] >= start) start += per;
  if (2 * last - times.at(-2) < stop) stop -= per;
  return (every ? ends.filter((end) => end - every < stop) : [stop]).map((end) => {
    const [from, to] = [Math.max(start, end - within), Math.min(end, stop)];
    return { from, to, low: from, high: to };
  });
}

/** The points of one world or, with `expected`, of all the rows at their weights. */
function pointsOf({ measure, per, isNoisy }, rows, { from, to, isPoint = () => true }, expected = false) {
  const readings = rows.map((row) => ({
    x: (row.time - from) / per + 1,
    y: measure === 'COUNT(*)' ? 1 : row.value,
    noise: isNoisy ? row.error ** 2 : 0,
    weight: expected ? row.prob : 1,
  }));
  if (measure === 'value') return readings;
  return Array.from({ length: (to - from) / per }, (_, tick) => {
    const inside = readings.filter(({ x }) => Math.floor(x) === tick + 1);
    return {
      x: tick + 1,
      y: sum(inside, ({ y, weight }) => y * weight),
      noise: sum(inside, ({ noise }) => noise),
      weight: 1,
    };
  }).filter((_, tick) => isPoint(from + tick * per));
}

export function fit(points) {
  if (new Set(points.map(({ x }) => x)).size < 2) return undefined;
  const n = sum(points, ({ weight }) => weight);
  const centre = sum(points, ({ x, weight }) => weight * x) / n;
  const sxx = sum(points, ({ x, weight }) => weight * (x - centre) ** 2);
  const onSlope = ({ x, weight }) => (weight * (x - centre)) / sxx;
  const onIntercept = (point) => point.weight / n - centre * onSlope(point);
  const slope = sum(points, (point) => onSlope(point) * point.y);
  const intercept = sum(points, (point) => onIntercept(point) * point.y);
  return {
    slope,
    intercept,
    slopeNoise: sum(points, (point) => onSlope(point) ** 2 * point.noise),
    interceptNoise: sum(points, (point) => onIntercept(point) ** 2 * point.noise),
    jointNoise: sum(points, (point) => onSlope(point) * onIntercept(point) * point.noise),
    scatter:
      n > 2
        ? Math.sqrt(sum(points, ({ x, y, weight }) => weight * (y - intercept - slope * x) ** 2) / (n - 2) / sxx)
        : null,
  };
}

function sketchOf(lines) {
  if (lines.length === 0) return { slope: null, intercept: null, slope_sd: null, intercept_sd: null, covariance: null };
  const mean = (of) => sum(lines, (line) => line.probability * of(line)) / sum(lines, (line) => line.probability);
  const [slope, intercept] = [mean((line) => line.slope), mean((line) => line.intercept)];
  return {
    slope,
    intercept,
    slope_sd: Math.sqrt(mean((line) => (line.slope - slope) ** 2 + line.slopeNoise)),
    intercept_sd: Math.sqrt(mean((line) => (line.intercept - intercept) ** 2 + line.interceptNoise)),
    covariance: mean((line) => (line.slope - slope) * (line.intercept - intercept) + line.jointNoise),
  };
}

/** For each window and cell, in order: its `answer`, and the `lines` of the worlds that have one. */
export function cellsOf(shape) {
  const { isInPeriod = () => true, floor, measure, per } = shape;
  const inPeriod = shape.rows.filter(({ time }) => isInPeriod(time));
  const passing = inPeriod.filter(({ value }) => floor === undefined || (value !== null && value > floor));
  const hasMeasure = ({ value }) => measure === 'COUNT(*)' || value !== null;
  const objects = keepRows(
    objectsOf(shape.rows, shape.hasAlternatives),
    (row) => passing.includes(row) && hasMeasure(row),
  );
  const inTick = (rows, start) => rows.filter(({ time }) => time >= start && time < start + per);
  return windowsOf({ ...shape, rows: inPeriod }).flatMap((window) =>
    GROUPINGS[shape.grouping].flatMap((names) => {
      const inside = keepRows(objects, ({ time }) => time >= window.low && time < window.high);
      const keyOf = (row) => JSON.stringify(Object.fromEntries(names.map((name) => [name, row[name]])));
      return [...new Set(inside.flat().map(keyOf))]
        .toSorted((a, b) => (a < b ? -1 : 1))
        .map((key) => {
          const own = keepRows(inside, (row) => keyOf(row) === key);
          const isPoint = (start) => {
            const rows = inTick(passing, start).filter((row) => keyOf(row) === key);
            return (
              (isInPeriod(start) || inTick(inPeriod, start).length > 0) && (rows.length === 0 || rows.some(hasMeasure))
            );
          };
          const lines = worldsOf(own).flatMap(({ probability, rows }) => {
            const line = fit(pointsOf(shape, rows, { ...window, isPoint }));
            return line ? [{ ...line, probability }] : [];
          });
          const answer = {
            from: window.from,
            to: window.to,
            cell: JSON.parse(key),
            count: sum(own.flat(), ({ prob }) => prob),
            ...sketchOf(lines),
            scatter_sd: fit(pointsOf(shape, own.flat(), { ...window, isPoint }, true))?.scatter ?? null,
            ...(shape.measure === 'value' && !shape.isCertain ? { method: 'exact' } : {}),
          };
          return { answer, lines };
        });
    }),
  );
}
