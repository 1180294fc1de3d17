/** One large cell: the ladder against the paper's convolution, object by object on a grid. */
import assert from 'node:assert';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';
import { answersOf, withCluster } from './cells.ts';
import { PAPER_QUERY, RECIPES, TICKS, objectsOf, onSlope, paperColumns } from './paper-data.ts';

const OBJECTS = Math.max(TICKS, scaled(10_000));
const TIMED_OBJECTS = 200;
const PRECISION = 0.001;

/** Each object's shifts on the grid, and their probabilities. */
function termsOf(count: number) {
  const columns = paperColumns(RECIPES['TPC-H-like'], count);
  const terms = objectsOf(columns).map(({ tick, measure }) => {
    const values = measure.map(({ value }) => value * onSlope(tick, TICKS));
    const mean = values.reduce((sum, value, at) => sum + value * measure[at].probability, 0);
    const variance = values.reduce((sum, value, at) => sum + (value - mean) ** 2 * measure[at].probability, 0);
    return { values, mean, variance, probabilities: measure.map(({ probability }) => probability) };
  });
  const total = (of: (term: (typeof terms)[number]) => number): number =>
    terms.reduce((sum, term) => sum + of(term), 0);
  const sd = Math.sqrt(total(({ variance }) => variance));
  // Rounding moves the mean at random. At this step that typically costs half the precision, with no guarantee.
  const squares = total(({ probabilities }) => probabilities.reduce((sum, probability) => sum + probability ** 2, 0));
  const step = (PRECISION / 2 / 0.4) * sd * Math.sqrt(12 / squares);
  const shifts = terms.map(({ values }) => values.map((value) => Math.round(value / step)));
  return { columns, terms, shifts, step, sd, threshold: Number((total(({ mean }) => mean) + sd / 2).toPrecision(9)) };
}

/** Of the slope alone, which is less than the paper keeps. */
function convolve({ terms, shifts, step, threshold }: ReturnType<typeof termsOf>): number {
  const room = 1 + shifts.reduce((sum, own) => sum + Math.max(...own) - Math.min(...own), 0);
  let [masses, next] = [new Float64Array(room), new Float64Array(room)];
  let [first, length] = [0, 1];
  masses[0] = 1;
  shifts.forEach((own, at) => {
    const [least, most] = [Math.min(...own), Math.max(...own)];
    next.fill(0, 0, length + most - least);
    own.forEach((shift, instance) =>
      addShifted(next, masses, length, shift - least, terms[at].probabilities[instance]),
    );
    [masses, next, first, length] = [next, masses, first + least, length + most - least];
  });
  return masses.subarray(Math.ceil(threshold / step) - first, length).reduce((sum, mass) => sum + mass, 0);
}

function addShifted(into: Float64Array, masses: Float64Array, length: number, by: number, weight: number): void {
  for (let at = 0; at < length; at++) into[at + by] += weight * masses[at];
}

/** The multiplications that `convolve` makes, or would if it dropped what lies beyond so many standard deviations. */
function stepsOf({ terms, shifts, step }: ReturnType<typeof termsOf>, reach = Infinity): number {
  let [steps, length, variance] = [0, 1, 0];
  shifts.forEach((own, at) => {
    steps += own.length * length;
    variance += terms[at].variance;
    length = Math.min(length + Math.max(...own) - Math.min(...own), (2 * reach * Math.sqrt(variance)) / step);
  });
  return steps;
}

await withCluster(0, async (cluster) => {
  const [small, cell, large] = [TIMED_OBJECTS, OBJECTS, 10 * OBJECTS].map(termsOf);
  const ask = async ({ columns, threshold }: typeof cell) => {
    const text = `${PAPER_QUERY} HAVING CONF(slope >= ${threshold}) > 0.1`;
    const [{ low, high, confidence }] = await answersOf(cluster, text, columns, { precision: PRECISION });
    assert(Number(high) - Number(low) <= PRECISION);
    return Number(confidence);
  };
  assert(Math.abs(convolve(small) - (await ask(small))) < 2 * PRECISION);
  const times = await race({ paper: () => convolve(small), cell: () => ask(cell), large: () => ask(large) });
  const extrapolated = (reach?: number): number => (times.paper * stepsOf(cell, reach)) / stepsOf(small);
  printTable(
    `One cell of ${figure(OBJECTS)} objects × 10 alternatives, to ${PRECISION}`,
    ['', 'ms', 'Against the ladder', 'Target', ''],
    [
      ['The whole query', figure(times.cell)],
      [
        `Convolution, extrapolated from ${TIMED_OBJECTS} objects`,
        figure(extrapolated()),
        ...verdict(extrapolated() / times.cell, '≥', 1000),
      ],
      [
        'The same, if it dropped the tails past 6 sd',
        figure(extrapolated(6)),
        `${figure(extrapolated(6) / times.cell)}×`,
      ],
      ['The whole query, on ten times the objects', figure(times.large), ...verdict(times.large / times.cell, '≤', 12)],
    ],
  );
});
