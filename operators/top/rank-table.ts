/**
 * One line of the paper's table r: for each count below k, the chance that so many of the objects taken in are true.
 * It is a product of one factor an object, so objects can be taken in in any order.
 */
export abstract class RankTable {
  /** Only the counts from `low` and below `high` hold a value. The others are impossible. */
  readonly values: Float64Array;
  low = 0;
  high = 1;

  constructor(k: number) {
    this.values = new Float64Array(k);
  }

  /** Back to no objects. */
  abstract reset(): void;

  /** Takes in an object that is absent or present with these chances. `best` is that of its likeliest row. */
  abstract add(absent: number, present: number, best: number): void;

  copy({ values, low, high }: this): void {
    for (let count = low; count < high; count++) this.values[count] = values[count];
    this.low = low;
    this.high = high;
  }
}

/** Smaller chances are dropped, before they reach the subnormal numbers, on which arithmetic is slow. */
export const LEAST_CHANCE = 1e-290;

export class ChanceTable extends RankTable {
  /** The chance that fewer than k are true. */
  total = 1;
  /** The table keeps only the band of counts with a chance of at least this. */
  readonly #least: number;

  constructor(k: number, least = 0) {
    super(k);
    this.#least = Math.max(least, LEAST_CHANCE);
  }

  reset(): void {
    this.low = 0;
    this.values[0] = this.high = this.total = 1;
  }

  add(absent: number, present: number): void {
    const { values } = this;
    let { low, high } = this;
    let fewer = 0;
    let total = 0;
    for (let count = low; count < high; count++) {
      const same = values[count];
      total += values[count] = absent * same + present * fewer;
      fewer = same;
    }
    if (high < values.length && present * fewer >= this.#least) total += values[high++] = present * fewer;
    while (low < high && values[low] < this.#least) low++;
    this.low = low;
    this.high = high;
    // While the top count is impossible the total is 1, which adding it up would blur.
    this.total = high < values.length || total > 1 ? 1 : total;
  }

  override copy(table: this): void {
    super.copy(table);
    this.total = table.total;
  }
}

/** Logarithms, which do not underflow: of the chance of each count, or with `isBest` of its likeliest list of rows. */
export class LogTable extends RankTable {
  readonly #isBest: boolean;

  constructor(k: number, isBest: boolean) {
    super(k);
    this.#isBest = isBest;
  }

  reset(): void {
    this.values[0] = this.low = 0;
    this.high = 1;
  }

  add(absent: number, present: number, best: number): void {
    const { values, low, high } = this;
    const isBest = this.#isBest;
    const [without, within] = [Math.log(absent), Math.log(isBest ? best : present)];
    let fewer = -Infinity;
    for (let count = low; count < high; count++) {
      const same = values[count];
      const stays = without + same;
      const rises = within + fewer;
      values[count] = isBest ? (stays > rises ? stays : rises) : logOfSum(stays, rises);
      fewer = same;
    }
    if (high < values.length) values[this.high++] = within + fewer;
    if (absent === 0 && low < high) this.low++;
  }
}

function logOfSum(a: number, b: number): number {
  const larger = Math.max(a, b);
  return larger === -Infinity ? larger : larger + Math.log1p(Math.exp(-Math.abs(a - b)));
}
