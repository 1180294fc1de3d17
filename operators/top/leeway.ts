/**
 * Where probabilities are small the compact set is long, and most rows that enter or leave it change little. This works
 * out how much may change before PK_TOPK or PT_K could list other rows, so that EMIT ON CHANGE need not look till then.
 */
import { Scratch } from '../../protocol/columns/scratch.ts';
import { TIE } from '../shared/probability/ties.ts';
import type { Ranked } from './compact-set.ts';
import type { LikeliestRows } from './methods/likeliest-rows.ts';
import type { ChanceTable } from './rank-table.ts';

/** The listed rows stay the same while none of them leaves, and within these three limits. */
export interface Leeway {
  /** No new row is likelier than this. */
  readonly bar: number;
  /** The most that the probabilities of new rows add up to. */
  readonly gain: number;
  /** The most that −ln(1 − probability) adds up to, over the rows that leave. */
  readonly loss: number;
}

const chanceScratch = new Scratch(Float64Array);
const rateScratch = new Scratch(Float64Array);

/** For independent rows. `listed` are places; `ceiling` is the most probability that a row below them all has. */
export function leewayOf(method: LikeliestRows, ranked: Ranked, listed: readonly number[], ceiling: number): Leeway {
  const { length, probabilities } = ranked;
  const { k, threshold } = method;
  // One more place stands for all the lower rows. A listed row's rate is how fast it can fall, and has a minus sign.
  const chances = chanceScratch.take(length + 1);
  const rates = rateScratch.zeros(length + 1);
  for (const place of listed) rates[place] = -1;
  const table = method.newTable();
  table.reset();
  let [leastIn, mostOut] = [1, 0];
  for (let place = 0; place <= length; place++) {
    const probability = place < length ? probabilities[place] : ceiling;
    const chance = (chances[place] = probability * table.total);
    if (rates[place] < 0) {
      leastIn = Math.min(leastIn, chance);
      rates[place] = -probability * fallRate(table, k) - Number.MIN_VALUE;
    } else {
      mostOut = Math.max(mostOut, chance);
      // Removing a row of probability q divides the total by at least 1 − q × this, and only lowers this.
      if (table.high === k && table.total > 0) rates[place] = table.values[k - 1] / table.total;
    }
    table.add(1 - probability, probability);
  }

  const bar = threshold ?? (leastIn + mostOut) / 2;
  const [above, below] = [bar * (1 + 2 * TIE), bar * (1 - 2 * TIE)];
  if (leastIn <= above || mostOut >= below) return { bar: 0, gain: 0, loss: 0 };
  let [gain, loss] = [1, Infinity];
  for (let place = 0; place <= length; place++) {
    const [chance, rate] = [chances[place], rates[place]];
    if (rate < 0) gain = Math.min(gain, (above - chance) / rate);
    // ln(below / chance) is at least the share that `chance` lacks of `below`.
    else if (rate > 0) loss = Math.min(loss, (below - chance) / (below * rate));
  }
  return { bar: below, gain, loss };
}

/** New rows that add up to g ≤ 1 hold j true ones with a chance under g / j!, so the total falls by under g × this. */
function fallRate({ values, low, high }: ChanceTable, k: number): number {
  let rate = 0;
  for (let count = k - 1, weight = 1; count >= low && weight > 0; weight /= k - --count)
    if (count < high) rate += weight * values[count];
  return rate;
}
