/** 64-bit integers as doubles, from their two words, since each `BigInt` would be an allocation. */
const WORD = 2 ** 32;
const LARGEST_HIGH_WORD = 2 ** 31 - 1;

const wordsOf = (longs: BigInt64Array, length: number): Int32Array =>
  new Int32Array(longs.buffer, longs.byteOffset, 2 * length);

/** False if one is larger than `most`, which a double has to hold exactly. */
export function numbersFromLongs(longs: BigInt64Array, into: Float64Array, most = Number.MAX_SAFE_INTEGER): boolean {
  const words = wordsOf(longs, into.length);
  for (let row = 0; row < into.length; row++) {
    const number = words[2 * row + 1] * WORD + (words[2 * row] >>> 0);
    if (Math.abs(number) > most) return false;
    into[row] = number;
  }
  return true;
}

/** Dates from counts of ticks, with what is below a microsecond cut off. The ends of the range stand for infinity. */
export function datesFromLongs(longs: BigInt64Array, ticksAMillisecond: number, into: Float64Array): Float64Array {
  const words = wordsOf(longs, into.length);
  const [divisor, factor] = ticksAMillisecond < 1 ? [1, 1 / ticksAMillisecond] : [ticksAMillisecond, 1];
  for (let row = 0; row < into.length; row++) {
    const word = words[2 * row + 1];
    // Whole milliseconds that a double holds as ticks, as most are, need only one division.
    const quick = (word * WORD + (words[2 * row] >>> 0)) / ticksAMillisecond;
    if (Math.abs(word) < 2 ** 20 && factor === 1 && Math.floor(quick) === quick) {
      into[row] = quick;
      continue;
    }
    const high = Math.floor(word / divisor);
    const rest = (word - high * divisor) * WORD + (words[2 * row] >>> 0);
    const low = Math.floor(rest / divisor);
    const microseconds = Math.floor(((rest - low * divisor) * 1000) / divisor);
    into[row] =
      Math.abs(word) < LARGEST_HIGH_WORD ? (high * WORD + low) * factor + microseconds / 1000 : word * Infinity;
  }
  return into;
}

export function dateFromLong(ticks: bigint, ticksAMillisecond: number): number {
  return datesFromLongs(BigInt64Array.of(ticks), ticksAMillisecond, new Float64Array(1))[0];
}
