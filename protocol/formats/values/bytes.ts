/** The usual spellings of numbers and dates, read straight from bytes. NaN means "ask `values.ts`". */
import { EXACT_DIGITS } from '../../columns/digits.ts';
import { timeOfDay, wallFromDay } from '../../time/dates.ts';
import type { Zone } from '../../time/zone.ts';

const [SPACE, PLUS, MINUS, POINT, ZERO, COLON, T, Z] = Buffer.from(' +-.0:TZ');
export const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** The same double as `Number` gives. `point` is the byte of the decimal mark. */
export function numberFromBytes(bytes: Uint8Array, start: number, end: number, point: number): number {
  const isNegative = bytes[start] === MINUS;
  const first = isNegative ? start + 1 : start;
  if (end - first > EXACT_DIGITS) return (isNegative ? -1 : 1) * longNumber(bytes, first, end, point);
  let digits = 0;
  let pointAt = -1;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - 48;
    if (digit >>> 0 <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === point && pointAt < 0) pointAt = at;
    else return NaN;
  }
  if (end - first <= +(pointAt >= 0)) return NaN;
  const number = pointAt < 0 ? digits : digits / POWERS[end - pointAt - 1];
  return isNegative ? -number : number;
}

/** Up to 20 digits, as doubles printed in full have. The quotient is worked out to twice a double's precision. */
function longNumber(bytes: Uint8Array, start: number, end: number, point: number): number {
  let high = 0;
  let low = 0;
  let lowDigits = 0;
  let pointAt = -1;
  for (let at = start; at < end; at++) {
    const digit = bytes[at] - 48;
    if (digit >>> 0 > 9) {
      if (bytes[at] !== point || pointAt >= 0) return NaN;
      pointAt = at;
    } else if (high < 1e14) high = high * 10 + digit;
    else {
      low = low * 10 + digit;
      lowDigits++;
    }
  }
  const decimals = pointAt < 0 ? 0 : end - pointAt - 1;
  if (lowDigits > 5 || decimals >= POWERS.length) return NaN;
  const divisor = POWERS[decimals];
  const product = high * POWERS[lowDigits];
  const quotient = product / divisor;
  const remainder = product - quotient * divisor - productError(quotient, divisor);
  const correction = (remainder + (productError(high, POWERS[lowDigits]) + low)) / divisor;
  const number = quotient + correction * (1 + 1e-12);
  return number === quotient + correction * (1 - 1e-12) ? number : NaN;
}

/** What rounding took from a × b (Dekker). */
export function productError(a: number, b: number): number {
  const aHigh = a * 134217729 - (a * 134217729 - a);
  const bHigh = b * 134217729 - (b * 134217729 - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** Two digits as a number, or a large negative one. */
function pair(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - 48;
  const ones = bytes[at + 1] - 48;
  return tens >>> 0 <= 9 && ones >>> 0 <= 9 ? tens * 10 + ones : -1e6;
}

/** Reads 2024-03-31, with or without 14:30, :15, .250, and Z or +02:00. */
export class IsoReader {
  readonly #zone: Zone;
  #day = 0;
  #midnight = NaN;

  constructor(zone: Zone) {
    this.#zone = zone;
  }

  date(bytes: Uint8Array, start: number, end: number): number {
    if (end - start < 10 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return NaN;
    const year = pair(bytes, start) * 100 + pair(bytes, start + 2);
    const month = pair(bytes, start + 5);
    const day = pair(bytes, start + 8);
    if ((year | month | day) < 0) return NaN;
    if (year * 10000 + month * 100 + day !== this.#day) {
      this.#day = year * 10000 + month * 100 + day;
      this.#midnight = wallFromDay(year, month, day);
    }
    return end - start === 10 ? this.#zone.instantFrom(this.#midnight) : this.#withClock(bytes, start + 10, end);
  }

  #withClock(bytes: Uint8Array, start: number, end: number): number {
    if (end - start < 6 || (bytes[start] !== T && bytes[start] !== SPACE) || bytes[start + 3] !== COLON) return NaN;
    let at = start + 6;
    let second = 0;
    if (at + 3 <= end && bytes[at] === COLON) {
      second = pair(bytes, at + 1);
      at += 3;
      if (at + 1 < end && bytes[at] === POINT) {
        const first = at;
        while (++at < end && (bytes[at] - ZERO) >>> 0 <= 9);
        second += numberFromBytes(bytes, first, at, POINT);
      }
    }
    const wall = this.#midnight + timeOfDay(pair(bytes, start + 1), pair(bytes, start + 4), second);
    if (at === end) return this.#zone.read(wall);
    if (at + 1 === end) return bytes[at] === Z ? wall : NaN;
    if (at + 6 !== end || bytes[at + 3] !== COLON || (bytes[at] !== PLUS && bytes[at] !== MINUS)) return NaN;
    const offset = timeOfDay(pair(bytes, at + 1), pair(bytes, at + 4), 0);
    return wall + (bytes[at] === PLUS ? -offset : offset);
  }
}
