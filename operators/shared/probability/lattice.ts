/** The exact distribution of a sum whose values are all multiples of one step, as counts and prices are. */
import { createRequire } from 'node:module';
import type Transform from 'fft.js';
import { atomsOfLength, type Atoms } from './atoms.ts';
import type { Effort } from './bracket.ts';
import { reachOf, type Shape } from './inequalities.ts';
import { isDiscrete, type Sum } from './sum.ts';

/** The mass that each level of the tree of convolutions may drop from each tail. All of it is far less than a tie. */
const TRIMMED = 1e-12;
const MOST_POINTS = 2 ** 20;
/** What is left of a multiple of the step, as a share of the step, by rounding alone. */
const ROUNDING = 1e-7;
const STEPS_A_TERM = 64;

/** The masses at `first`, `first` + 1, … steps. */
interface Stretch {
  readonly first: number;
  readonly masses: Float64Array;
}

/** Undefined if the sum is on no lattice, or on one too fine for the effort. */
export function latticeOf(sum: Sum, shape: Shape, effort: Effort): Atoms | undefined {
  const terms = sum.starts.length - 1;
  if (terms === 0 || !isDiscrete(sum)) return undefined;
  const range = shape.most - shape.least;
  const breadth = Math.min(range, 2 * reachOf(shape, TRIMMED));
  // Low in the tree, every term's whole range is there. High in it, the FFT works on what the tails leave.
  const stepsAt = (step: number): number => STEPS_A_TERM * terms + (16 * range + 128 * breadth) / step;
  const step = stepOf(sum, (each) => breadth / each <= MOST_POINTS && stepsAt(each) <= effort.steps);
  if (!step) return undefined;
  effort.steps -= stepsAt(step);

  const between = (start: number, end: number): Stretch => {
    if (end - start === 1) return stretchOf(sum, start, step);
    const [a, b] = [between(start, (start + end) >> 1), between((start + end) >> 1, end)];
    return trim(a.first + b.first, convolveMasses(a.masses, b.masses), (TRIMMED * (end - start)) / terms);
  };
  const { first, masses } = between(0, terms);
  const atoms = atomsOfLength(masses.length);
  atoms.probabilities.set(masses);
  for (let at = 0; at < masses.length; at++) atoms.xs[at] = sum.constant + (first + at) * step;
  return atoms;
}

/** Euclid's algorithm. The step is taken afresh from the largest value so far, so that its error does not grow. */
function stepOf({ values, size }: Sum, isAffordable: (step: number) => boolean): number | undefined {
  let [step, largest] = [0, 0];
  for (const signed of values) {
    const value = Math.abs(signed);
    if (value === 0 || (value <= largest && isMultiple(value, step))) continue;
    largest = Math.max(largest, value);
    let divisor = value;
    while (step > 0 && !(step > divisor / 2 && isMultiple(step, divisor))) {
      [step, divisor] = [divisor, Math.abs(step - divisor * Math.round(step / divisor))];
      if (!isAffordable(divisor)) return undefined;
    }
    step = largest / Math.round(largest / divisor);
  }
  // Values that are near a lattice, but not on it, could fall on the other side of an edge.
  const isOnIt = (value: number): boolean =>
    Math.abs(value - step * Math.round(value / step)) <= 1e-14 * Math.max(Math.abs(value), size / values.length);
  return isAffordable(step) && values.every(isOnIt) ? step : undefined;
}

function isMultiple(value: number, step: number): boolean {
  return Math.abs(value / step - Math.round(value / step)) <= ROUNDING;
}

function stretchOf({ starts, values, probabilities }: Sum, term: number, step: number): Stretch {
  let [first, last] = [0, 0];
  for (let at = starts[term]; at < starts[term + 1]; at++) {
    first = Math.min(first, Math.round(values[at] / step));
    last = Math.max(last, Math.round(values[at] / step));
  }
  const masses = new Float64Array(last - first + 1);
  for (let at = starts[term]; at < starts[term + 1]; at++)
    masses[Math.round(values[at] / step) - first] += probabilities[at];
  return { first, masses };
}

function trim(first: number, masses: Float64Array, most: number): Stretch {
  let [start, end] = [0, masses.length];
  for (let lost = masses[start]; lost <= most; lost += masses[start]) start++;
  for (let lost = masses[end - 1]; lost <= most; lost += masses[end - 1]) end--;
  return { first: first + start, masses: masses.subarray(start, end) };
}

function convolveMasses(a: Float64Array, b: Float64Array): Float64Array {
  const length = a.length + b.length - 1;
  let nonZero = 0;
  for (let i = 0; i < a.length; i++) nonZero += +(a[i] !== 0);
  if (nonZero * b.length > 16 * length * Math.log2(length)) return convolveByTransform(a, b, length);
  const masses = new Float64Array(length);
  for (let i = 0; i < a.length; i++) {
    if (a[i] !== 0) for (let j = 0; j < b.length; j++) masses[i + j] += a[i] * b[j];
  }
  return masses;
}

/** By size. Their tables take as long to make as a transform does. */
const transforms = new Map<number, Transform>();

function convolveByTransform(a: Float64Array, b: Float64Array, length: number): Float64Array {
  const size = 2 ** Math.ceil(Math.log2(length));
  const FFT = createRequire(import.meta.url)('fft.js') as typeof Transform;
  const fft = transforms.get(size) ?? new FFT(size);
  transforms.set(size, fft);
  // The imaginary part of (a + ib) convolved with itself is twice a convolved with b.
  const [signal, spectrum] = [new Float64Array(2 * size), new Float64Array(2 * size)];
  for (let i = 0; i < a.length; i++) signal[2 * i] = a[i];
  for (let i = 0; i < b.length; i++) signal[2 * i + 1] = b[i];
  fft.transform(spectrum, signal);
  for (let i = 0; i < 2 * size; i += 2) {
    const real = spectrum[i];
    spectrum[i] = real * real - spectrum[i + 1] ** 2;
    spectrum[i + 1] *= 2 * real;
  }
  fft.inverseTransform(signal, spectrum);
  const masses = new Float64Array(length);
  for (let i = 0; i < length; i++) masses[i] = signal[2 * i + 1] / 2;
  return masses;
}
