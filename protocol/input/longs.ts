/** 64-bit integers as doubles, from their two words, since each `BigInt` would be an allocation. */
const WORD = 2 ** 32;

/** Each divided by a whole number of up to a million, rounded down unless `keepsFraction`. False if one is too large to be exact. */
export function divideLongs(
  longs: BigInt64Array,
  divisor: number,
  keepsFraction: boolean,
  into: Float64Array,
): boolean {
  const words = new Int32Array(longs.buffer, longs.byteOffset, 2 * into.length);
  return divisor === 1 ? joinWords(words, into) : divideWords(words, divisor, +keepsFraction, into);
}

function joinWords(words: Int32Array, into: Float64Array): boolean {
  for (let row = 0; row < into.length; row++) {
    const number = words[2 * row + 1] * WORD + (words[2 * row] >>> 0);
    if (Math.abs(number) > Number.MAX_SAFE_INTEGER) return false;
    into[row] = number;
  }
  return true;
}

function divideWords(words: Int32Array, divisor: number, shareOfFraction: number, into: Float64Array): boolean {
  for (let row = 0; row < into.length; row++) {
    const high = Math.floor(words[2 * row + 1] / divisor);
    const rest = (words[2 * row + 1] - high * divisor) * WORD + (words[2 * row] >>> 0);
    const low = Math.floor(rest / divisor);
    const whole = high * WORD + low;
    if (Math.abs(whole) > Number.MAX_SAFE_INTEGER) return false;
    into[row] = whole + (shareOfFraction * (rest - low * divisor)) / divisor;
  }
  return true;
}
