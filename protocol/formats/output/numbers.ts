/** Doubles as the bytes that `String` would spell, in a third of its time. */
import { POWERS, productError } from '../values/bytes.ts';

const [MINUS, POINT, ZERO, E] = Buffer.from('-.0e');
const MILLION = 1e6;
/** Where the arithmetic comes this close to a choice between two spellings, it is left to `String`. */
const CLOSE_CALL = 1e-5;

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

const ZEROS = 0x30303030;
/** From 10⁰ to 10⁴⁴, and what rounding took from each. */
const SCALES = new Float64Array(45).map((_, at) => POWERS[Math.min(22, at)] * POWERS[Math.max(0, at - 22)]);
const SCALE_ERRORS = SCALES.map((_, at) => (at > 22 ? productError(POWERS[22], POWERS[at - 22]) : 0));
/** Half the distance between two doubles, by their binary exponent as it is stored. */
const LEAST_POWER = 930;
const HALF_STEPS = new Float64Array(150).map((_, at) => 2 ** (at + LEAST_POWER - 1023 - 53));

/** The digits of a number below 10,000, one in each lane of a word. */
function fourDigits(number: number): number {
  const hundreds = Math.imul(number, 5243) >>> 19;
  const pairs = hundreds | ((number - Math.imul(hundreds, 100)) << 16);
  const tens = (Math.imul(pairs, 103) >>> 10) & 0xf000f;
  return tens | ((pairs - Math.imul(tens, 10)) << 8);
}

/** Of a number below 10⁸. */
function writeEight(number: number, view: DataView, at: number): void {
  const high = (number / 10_000) | 0;
  view.setInt32(at, fourDigits(high) | ZEROS, true);
  view.setInt32(at + 4, fourDigits((number - Math.imul(high, 10_000)) | 0) | ZEROS, true);
}

/** A number below 10⁸, without leading zeros. */
function writeWhole(number: number, view: DataView, start: number): number {
  const high = (number / 10_000) | 0;
  const low = fourDigits((number - Math.imul(high, 10_000)) | 0);
  const first = high > 0 ? fourDigits(high) : low;
  const length = 1 + (Math.clz32((first | (1 << 24)) & -(first | (1 << 24))) >> 3);
  view.setInt32(start, (first | ZEROS) >>> (32 - 8 * length), true);
  if (high === 0) return start + length;
  view.setInt32(start + length, low | ZEROS, true);
  return start + length + 4;
}

/** Gives the end, or -1 for one of the few numbers that it does not spell. There has to be room for 32 bytes. */
export function writeNumber(number: number, view: DataView, at: number): number {
  const size = Math.abs(number);
  const start = at + +(number < 0);
  view.setUint8(at, MINUS);
  // No two decimals of up to 15 digits are the same double, so one that fits is the shortest.
  const millionths = Math.floor(size * MILLION + 0.5);
  if (!(size < 1e8 && millionths / MILLION === size))
    return size > 1e-27 && size < 1e16 ? writeLong(size, view, start) : -1;
  const whole = size | 0;
  const end = writeWhole(whole, view, start);
  if (whole === size) return end;
  const fraction = (millionths - whole * MILLION) | 0;
  const high = (fraction / 100) | 0;
  const [first, second] = [fourDigits(high), fourDigits((fraction - Math.imul(high, 100)) | 0) >> 16];
  view.setUint8(end, POINT);
  view.setInt32(end + 1, first | ZEROS, true);
  view.setInt32(end + 5, second | ZEROS, true);
  return second === 0 ? end + 5 - (Math.clz32(first) >> 3) : end + 9 - (Math.clz32(second) >> 3);
}

/** Scales the number to 17 digits, in twice a double's precision, and takes 15, 16 or all: the fewest that read back as it. */
function writeLong(size: number, view: DataView, start: number): number {
  double[0] = size;
  const top = halves[1];
  // Below a power of two, the doubles are closer together.
  if (halves[0] === 0 && (top & 0xfffff) === 0) return -1;
  // 78,913 / 2¹⁸ is the logarithm of 2.
  let exponent = Math.imul((top >> 20) - 1023, 78_913) >> 18;
  exponent += +(size * SCALES[16 - exponent] >= 1e17);
  const high = size * SCALES[16 - exponent];
  const low = productError(size, SCALES[16 - exponent]) + size * SCALE_ERRORS[16 - exponent];
  const reach = HALF_STEPS[(top >> 20) - LEAST_POWER] * SCALES[16 - exponent];
  let upper = Math.floor(high * 1e-8);
  const exact = high - upper * 1e8 + low;
  const of15 = Math.floor(exact * 0.01 + 0.5) * 100;
  const of16 = Math.floor(exact * 0.1 + 0.5) * 10;
  const of17 = Math.floor(exact + 0.5);
  const [off15, off16] = [Math.abs(of15 - exact), Math.abs(of16 - exact)];
  const isClose =
    Math.abs(off15 - reach) < CLOSE_CALL || Math.abs(off16 - reach) < CLOSE_CALL || off16 > 5 - CLOSE_CALL;
  const [fits15, fits16] = [+(off15 < reach), +(off16 < reach)];
  if (isClose || Math.abs(of17 - exact) - fits16 > 0.5 - CLOSE_CALL) return -1;
  const lower = of17 + fits16 * (of16 - of17) + fits15 * (of15 - of16);
  const carry = Math.floor(lower / 1e8);
  if ((upper += carry) < 1e8 || upper >= 1e9) return -1;
  // The digits go one place to the right. Those before the point then move back, to make room for it.
  const first = start + 1 + (exponent < 0 && exponent > -7 ? -exponent : 0);
  const leading = ((upper | 0) / 1e8) | 0;
  view.setInt32(start, ZEROS, true);
  view.setInt32(start + 4, ZEROS, true);
  view.setUint8(first, ZERO + leading);
  writeEight((upper - leading * 1e8) | 0, view, first + 1);
  writeEight((lower - carry * 1e8) | 0, view, first + 9);
  const point = start + 1 + Math.max(0, exponent);
  for (let at = start; at < point; at++) view.setUint8(at, view.getUint8(at + 1));
  view.setUint8(point, POINT);
  let end = Math.max(point + 1, first + 17 - fits16 - fits15);
  while (view.getUint8(end - 1) === ZERO) end--;
  if (end - 1 === point) end--;
  if (exponent > -7) return end;
  view.setUint16(end, E | (MINUS << 8), true);
  return writeWhole(-exponent, view, end + 2);
}
