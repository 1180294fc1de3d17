/**
 * PK_TOPK and PT_K for uncertain scores. A row's chance is an integral, over the values of its score, of the chance that
 * fewer than k other objects lie above that value. Rows are ranked by the most that they could score.
 */
import { Scratch } from '../../../protocol/columns/scratch.ts';
import { chanceAboveZero } from '../../shared/probability/noise.ts';
import type { Listing, Method, Ranked } from '../compact-set.ts';
import { ChanceTable } from '../rank-table.ts';
import { Shortlist } from './shortlist.ts';

/** A normal value is taken to lie within so many standard deviations, as it does but for 3 times in 10¹². */
export const SPREAD = 7;
export const MAX_NOISY_K = 1000;

/** These two bound the error of a chance, as a share of its row's probability: from the steps, and from the rest. */
const STEP_ERROR = 0.00098;
const REMAINDER = 1e-6;

/** A level of score. Exact scores are passed one at a time, in order of rank, so that equal ones have an order. */
interface Level {
  readonly score: number;
  /** How many of the exact rows are above it. */
  readonly passed: number;
  /** For each row: the chance that its score is above the level, and that fewer than k of the other objects are. */
  readonly tails: Float64Array;
  readonly rooms: Float64Array;
}

const laterScratch = new Scratch(Float64Array);

/** The traits are the mean, the variance and the half-width of the score, and the most that it could be. */
export class NoisyRows implements Method {
  readonly k: number;
  readonly isOrdered = false;
  readonly #shortlist: Shortlist;
  readonly #remainder: number;
  readonly #table: ChanceTable;
  #depth = 0;

  constructor(k: number, threshold?: number) {
    this.k = k;
    this.#shortlist = new Shortlist(k, threshold);
    this.#remainder = REMAINDER * (threshold ?? 1);
    this.#table = new ChanceTable(k, 1e-12 * this.#remainder);
  }

  /** The compact set ends at the first row that could hardly be in the top k even at its best. */
  settle(ranked: Ranked): number {
    const isSettledAt = (depth: number): boolean => {
      const field = fieldOf(ranked, depth);
      this.#table.reset();
      for (const present of field.presence(field.tailsAt(field.mosts[depth - 1], depth)))
        this.#table.add(1 - present, present);
      return this.#table.total <= this.#remainder;
    };
    let [unsettled, settled] = [0, ranked.length];
    if (settled === 0 || !isSettledAt(settled)) return (this.#depth = 0);
    while (settled - unsettled > 1) {
      const middle = (unsettled + settled) >> 1;
      if (isSettledAt(middle)) settled = middle;
      else unsettled = middle;
    }
    return (this.#depth = settled);
  }

  listing(ranked: Ranked): Listing {
    const length = this.#depth || ranked.length;
    const field = fieldOf(ranked, length);
    const shares = new Float64Array(length);
    const { mosts, exact } = field;
    if (length > 0) {
      const lowest = this.#depth > 0 ? mosts[length - 1] : field.least;
      this.#integrate(field, this.#level(field, mosts[0], 0), this.#level(field, lowest, exact.length), shares);
    }
    this.#shortlist.clear();
    shares.forEach((share, place) => this.#shortlist.offer(place, ranked.probabilities[place] * Math.min(1, share)));
    return this.#shortlist.listing();
  }

  /**
   * Between two levels a row's tail rises by t and its room falls by r, so the trapezoid is off by at most t r / 2.
   * Steps are halved until that is at most STEP_ERROR × (t + r) / 2, and both t and r add up to at most 1.
   */
  #integrate(field: Field, upper: Level, lower: Level, shares: Float64Array): void {
    const isCoarse = shares.some((_, place) => {
      const rise = lower.tails[place] - upper.tails[place];
      const fall = Math.max(0, upper.rooms[place] - lower.rooms[place]);
      return rise > 0 && rise * fall > STEP_ERROR * (rise + fall);
    });
    const middle = isCoarse ? this.#between(field, upper, lower) : undefined;
    if (middle) {
      this.#integrate(field, upper, middle, shares);
      this.#integrate(field, middle, lower, shares);
      return;
    }
    for (let place = 0; place < shares.length; place++)
      shares[place] += ((lower.tails[place] - upper.tails[place]) * (upper.rooms[place] + lower.rooms[place])) / 2;
  }

  #between(field: Field, upper: Level, lower: Level): Level | undefined {
    const next = (upper.passed + lower.passed) >> 1;
    const score = next < lower.passed ? field.mosts[field.exact[next]] : upper.score / 2 + lower.score / 2;
    const isAt = (level: Level, passed: number): boolean => level.score === score && level.passed === passed;
    const passed = next < lower.passed && isAt(upper, next) ? next + 1 : next;
    return isAt(upper, passed) || isAt(lower, passed) ? undefined : this.#level(field, score, passed);
  }

  /** An object's room joins the table of the objects before it with that of the objects after it. */
  #level(field: Field, score: number, passed: number): Level {
    const { k } = this;
    const table = this.#table;
    const tails = field.tailsAt(score, field.exact[passed] ?? field.length);
    const presence = field.presence(tails);
    // For each object and count: the chance that at most so many of the later objects are above the level.
    const later = laterScratch.take(presence.length * k);
    table.reset();
    for (let object = presence.length - 1; object >= 0; object--) {
      const { values, low, high } = table;
      for (let count = 0, sum = 0; count < k; count++)
        later[object * k + count] = sum += count >= low && count < high ? values[count] : 0;
      if (presence[object] > 0) table.add(1 - presence[object], presence[object]);
    }
    table.reset();
    const rooms = presence.map((present, object) => {
      const { values, low, high } = table;
      let room = 0;
      for (let count = low; count < high; count++) room += values[count] * later[object * k + k - 1 - count];
      if (present > 0) table.add(1 - present, present);
      return room;
    });
    return { score, passed, tails, rooms: tails.map((_, place) => rooms[field.objectOf[place]]) };
  }
}

type Field = Readonly<ReturnType<typeof fieldOf>>;

/** The first so many ranked rows, with their objects numbered. */
function fieldOf({ probabilities, objects, traits: [means, variances, halfWidths, mosts] }: Ranked, length: number) {
  const objectOf: number[] = [];
  /** The places of the rows that have no noise. */
  const exact: number[] = [];
  /** No score is lower. */
  let least = Infinity;
  const numbers = new Map<number, number>();
  for (let place = 0; place < length; place++) {
    const object = objects?.[place];
    if (object !== undefined && !numbers.has(object)) numbers.set(object, numbers.size);
    objectOf.push(object === undefined ? place : (numbers.get(object) as number));
    if (mosts[place] === means[place]) exact.push(place);
    least = Math.min(least, means[place] - (mosts[place] - means[place]));
  }

  /** Of the exact rows, those before the place `cut` are above the level. */
  function tailsAt(score: number, cut: number): Float64Array {
    const tails = new Float64Array(length);
    for (let place = 0; place < tails.length; place++) {
      const mean = means[place];
      if (mosts[place] === mean) tails[place] = +(place < cut);
      else if (score <= mean - (mosts[place] - mean)) tails[place] = 1;
      else if (score < mosts[place])
        tails[place] = chanceAboveZero(mean - score, variances[place], halfWidths[place], false);
    }
    return tails;
  }

  /** Each object's chance of having a true row above the level. */
  function presence(tails: Float64Array): Float64Array {
    const chances = new Float64Array(objects ? numbers.size : length);
    for (let place = 0; place < tails.length; place++)
      chances[objectOf[place]] = Math.min(1, chances[objectOf[place]] + probabilities[place] * tails[place]);
    return chances;
  }

  return { length, mosts, objectOf, exact, least, tailsAt, presence };
}
