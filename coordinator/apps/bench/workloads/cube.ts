/** The cube that TREND is timed on: 4 dimensions of 10 values, so 11,111 cells on a popular path of 5, over 100 ticks. */
import { seededRandom } from '../../../../operators/shared/probability/random.ts';

export const DIMENSIONS = ['a', 'b', 'c', 'd'] as const;
export const TICKS = 100;
export const TICK = 60;
export const ALTERNATIVES = 10;

export const QUERY = `TREND SUM(value) PER ${TICK} BY ROLLUP(${DIMENSIONS.join(', ')})`;

function shared<A>(type: { new (buffer: SharedArrayBuffer): A; BYTES_PER_ELEMENT: number }, length: number): A {
  return new type(new SharedArrayBuffer(length * type.BYTES_PER_ELEMENT));
}

/**
 * In time order, and in shared memory. An object's alternatives follow the paper's recipe: each lies in a box around
 * the object, a fifth of every dimension's range wide, so that they fall in different cells of every cuboid.
 */
export function makeColumns(length: number, alternatives = 1) {
  const random = seededRandom(1);
  const [time, value, prob] = [0, 1, 2].map(() => shared(Float64Array, length));
  const object = shared(Int32Array, length);
  const codes = DIMENSIONS.map(() => shared(Uint8Array, length));
  for (let first = 0; first < length; first += alternatives) {
    const centres = codes.map(() => 10 * random());
    const level = 50 + 50 * random();
    for (let row = first; row < Math.min(length, first + alternatives); row++) {
      const jitter = (): number => (alternatives > 1 ? 2 * random() - 1 : 0);
      time[row] = Math.floor((first / length) * TICKS * TICK);
      object[row] = first / alternatives;
      codes.forEach((column, at) => (column[row] = (centres[at] + jitter() + 10) % 10));
      value[row] = Math.round(100 * level * (1 + jitter() / 10)) / 100;
      prob[row] = Math.ceil((1000 * random()) / alternatives) / 1000;
    }
  }
  const [a, b, c, d] = DIMENSIONS.map((name, at) => ({
    codes: codes[at],
    values: Array.from({ length: 10 }, (_, code) => `${name}${code}`),
  }));
  return { time, a, b, c, d, value, prob, ...(alternatives > 1 ? { object } : {}) };
}
