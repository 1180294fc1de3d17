/** Floats of 32 or 16 bits, as the shortest decimals that they stand for. So a 32-bit 0.7 is 0.7, and not 0.699999988. */
import { POWERS } from './bytes.ts';

/** Every decimal of this many digits has a 32-bit float of its own, and nine are enough for any. */
const [FEWEST_DIGITS, MOST_DIGITS] = [6, 9];

function shortest(float: number, isSame: (decimal: number) => boolean): number {
  for (let digits = 1; digits <= MOST_DIGITS && Number.isFinite(float); digits++) {
    const decimal = Number(float.toPrecision(digits));
    if (isSame(decimal)) return decimal;
  }
  return float;
}

export function doubleFromFloat32(float: number): number {
  const size = Math.abs(float);
  if (!(size >= 1e-13 && size < 1e22)) return size > 0 ? shortest(float, (each) => Math.fround(each) === float) : float;
  const least = POWERS[FEWEST_DIGITS - 1];
  let decimals = 0;
  while (size * POWERS[decimals] < least) decimals++;
  while (decimals <= 0 && size >= 10 * least * POWERS[-decimals]) decimals--;
  for (; ; decimals++) {
    const power = POWERS[Math.abs(decimals)];
    const decimal = decimals < 0 ? Math.round(size / power) * power : Math.round(size * power) / power;
    if (Math.fround(decimal) === size) return float < 0 ? -decimal : decimal;
  }
}

export function doublesFromFloat32(floats: Float32Array, into: Float64Array = new Float64Array(floats.length)) {
  for (let row = 0; row < into.length; row++) into[row] = doubleFromFloat32(floats[row]);
  return into;
}

export function doubleFromFloat16(float: number): number {
  const spacing = 2 ** (Math.max(-14, Math.floor(Math.log2(Math.abs(float)))) - 10);
  return shortest(float, (decimal) => Math.abs(decimal - float) < spacing / 2);
}
