/** Doubles as the bytes that `String` would spell, in a third of its time. */
import { POWERS, productError } from '../values/bytes.ts';

const [MINUS, POINT, ZERO, E] = Buffer.from('-.0e');
const MILLION = 1e6;
/** Where the arithmetic comes this close to a choice between two spellings, it is left to `String`. */
const CLOSE_CALL = 1e-5;

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

/** Gives the end, or -1 for one of the few numbers that it does not spell. There has to be room for 32 bytes. */
export function writeNumber(number: number, bytes: Uint8Array, at: number): number {
  const size = Math.abs(number);
  const start = number < 0 ? at + 1 : at;
  bytes[at] = MINUS;
  // No two decimals of up to 15 digits are the same double, so one that fits is the shortest.
  const millionths = Math.round(size * MILLION);
  if (!(size < 1e9 && millionths / MILLION === size))
    return size > 1e-27 && size < 1e16 ? writeLong(size, bytes, start) : -1;
  const whole = size | 0;
  let end = start + 1;
  for (let power = 10; power <= whole; power *= 10) end++;
  writeDigits(bytes, start, end, whole);
  if (whole === size) return end;
  bytes[end] = POINT;
  writeDigits(bytes, end + 1, (end += 7), (millionths - whole * MILLION) | 0);
  while (bytes[end - 1] === ZERO) end--;
  return end;
}

/** Scales the number to 17 digits, in twice a double's precision, and takes 15, 16 or all: the fewest that read back as it. */
function writeLong(size: number, bytes: Uint8Array, start: number): number {
  double[0] = size;
  // Below a power of two, the doubles are closer together.
  if (halves[0] === 0 && (halves[1] & 0xfffff) === 0) return -1;
  let exponent = Math.floor(((halves[1] >> 20) - 1023) * Math.log10(2));
  const powerFor = (shift: number): number => POWERS[Math.min(22, shift)] * POWERS[Math.max(0, shift - 22)];
  if (size * powerFor(16 - exponent) >= 1e17) exponent++;
  const power = powerFor(16 - exponent);
  const high = size * power;
  const low = productError(size, power) + (exponent < -6 ? size * productError(POWERS[22], POWERS[-6 - exponent]) : 0);
  [halves[0], halves[1]] = [0, (halves[1] & 0x7ff00000) - (53 << 20)];
  const reach = double[0] * power;

  let upper = Math.floor(high / 1e8);
  const exact = high - upper * 1e8 + low;
  let lower = 0;
  for (let step = 100, distance = Infinity; distance > reach; step /= 10) {
    lower = Math.round(exact / step) * step;
    distance = Math.abs(lower - exact);
    if (Math.abs(distance - reach) < CLOSE_CALL || step / 2 - distance < CLOSE_CALL) return -1;
  }
  const carry = Math.floor(lower / 1e8);
  if ((upper += carry) < 1e8 || upper >= 1e9) return -1;

  // The digits go one place to the right. Those before the point then move back, to make room for it.
  const zeros = exponent < 0 && exponent > -7 ? -exponent : 0;
  let end = start + 1 + zeros + 17;
  for (let at = start + 1; at <= start + zeros; at++) bytes[at] = ZERO;
  writeDigits(bytes, end - 17, end - 8, upper | 0);
  writeDigits(bytes, end - 8, end, (lower - carry * 1e8) | 0);
  const point = start + 1 + Math.max(0, exponent);
  for (let at = start; at < point; at++) bytes[at] = bytes[at + 1];
  bytes[point] = POINT;
  while (bytes[end - 1] === ZERO) end--;
  if (end - 1 === point) end--;
  if (exponent > -7) return end;
  [bytes[end], bytes[end + 1]] = [E, MINUS];
  writeDigits(bytes, end + 2, (end += exponent > -10 ? 3 : 4), -exponent);
  return end;
}

function writeDigits(bytes: Uint8Array, start: number, end: number, number: number): void {
  for (let at = end - 1, rest = number; at >= start; at--) {
    const tens = (rest / 10) | 0;
    bytes[at] = ZERO + rest - 10 * tens;
    rest = tens;
  }
}
