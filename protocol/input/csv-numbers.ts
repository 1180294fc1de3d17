/** A column of numbers, straight from the bytes of its fields. */
import { numberFromBytes } from './bytes.ts';
import { lanesEqual, viewOf } from './lanes.ts';

const POWERS = Float64Array.of(1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7);
/** For each length up to 8, the lanes that it fills of the two words that end with it. */
const LOW_LANES = Int32Array.of(0, 0, 0, 0, 0, 0xff000000, 0xffff0000, 0xffffff00, -1);
const HIGH_LANES = Int32Array.of(0, 0xff000000, 0xffff0000, 0xffffff00, -1, -1, -1, -1, -1);

/** Reads the plainly written numbers, and counts the others, which it leaves NaN. `point` is the byte of the decimal mark. */
export function readNumbers(
  bytes: Uint8Array,
  starts: Int32Array,
  field: number,
  stride: number,
  point: number,
  into: Float64Array,
): number {
  if (readShort(viewOf(bytes), starts, field, stride, point, into) === 0) return 0;
  let unread = 0;
  for (let row = 0, at = field; row < into.length; row++, at += stride) {
    if (!Number.isNaN(into[row])) continue;
    const end = starts[at + 1] - 1;
    const number = numberFromBytes(bytes, starts[at], end > 0 && bytes[end - 1] === 13 ? end - 1 : end, point);
    into[row] = number;
    unread += +Number.isNaN(number);
  }
  return unread;
}

/** Numbers of up to 8 digits and marks are two words, so they need no loop over their bytes. */
function readShort(
  view: DataView,
  starts: Int32Array,
  field: number,
  stride: number,
  point: number,
  into: Float64Array,
): number {
  const points = Math.imul(point ^ 0x30, 0x01010101);
  let unread = 0;
  for (let row = 0, at = field | 0; row < into.length; row++, at = (at + stride) | 0) {
    const start = starts[at];
    let end = (starts[at + 1] - 1) | 0;
    let number = NaN;
    if (end > 8 && end > start && end - start <= 10) {
      let high = view.getInt32(end - 4, true);
      if (high >>> 24 === 13) high = view.getInt32(--end - 4, true);
      const isNegative = +(view.getUint8(start) === 45);
      const length = (end - start - isNegative) | 0;
      if (length > 0 && length <= 8) {
        let low = (view.getInt32(end - 8, true) ^ 0x30303030) & LOW_LANES[length];
        high = (high ^ 0x30303030) & HIGH_LANES[length];
        const inHigh = lanesEqual(high, points);
        const marks = inHigh === 0 ? lanesEqual(low, points) : inHigh;
        let decimals = 0;
        if (marks !== 0 && length > 1) {
          // The digits before the mark move up into its place.
          decimals = Math.clz32(marks) >> 3;
          const before = ((1 << (24 - (decimals << 3))) - 1) | 0;
          if (inHigh === 0) {
            low = (low & (~before << 8)) | ((low & before) << 8);
            decimals += 4;
          } else {
            high = (high & (~before << 8)) | ((high & before) << 8) | (low >>> 24);
            low <<= 8;
          }
        }
        const areDigits = (((low + 0x76767676) | low | (high + 0x76767676) | high) & 0x80808080) === 0;
        if (areDigits) number = ((Math.imul(fourDigits(low), 10_000) + fourDigits(high)) | 0) / POWERS[decimals];
        if (isNegative === 1) number = -number;
      }
    }
    into[row] = number;
    if (Number.isNaN(number)) unread++;
  }
  return unread;
}

const fourDigits = (lanes: number): number => {
  const pairs = (Math.imul(lanes, 10) + (lanes >>> 8)) & 0x00ff00ff;
  return (Math.imul(pairs, 100) + (pairs >>> 16)) & 0xffff;
};
