/** Of a column over a list, the numbers that are kept: how many values are not null, their sum, the least, the most. */
export const TOTALS = { COUNT: 0, SUM: 1, MIN: 2, MAX: 3 } as const;
export const TOTALS_WIDTH = 4;

/** A match in the making: its latest row, and a link to the run that it grew from. Runs share their prefixes. */
export class Run {
  // A field that is not just declared starts as undefined, and V8 then boxes each new chance.
  declare readonly row: number;
  declare readonly previous: Run | undefined;
  /** The run as it was at the last row of the component before. */
  declare readonly earlier: Run | undefined;
  /** The first row of the match, and of this component. */
  declare readonly start: number;
  declare readonly head: number;
  /** How many rows this component has taken. */
  declare readonly count: number;
  declare readonly totals: readonly number[] | undefined;
  /** The probability that its rows are true, and that nothing has stood in its way so far. */
  declare chance: number;
  /** The next run that waits for the same thing. */
  declare next: Run | undefined;
  /** The last census that counted it. */
  declare census: number;

  constructor(
    row: number,
    previous: Run | undefined,
    extendsList: boolean,
    chance: number,
    totals?: readonly number[],
  ) {
    const list = extendsList ? previous : undefined;
    this.row = row;
    this.previous = previous;
    this.earlier = list ? list.earlier : previous;
    this.start = previous ? previous.start : row;
    this.head = list ? list.head : row;
    this.count = list ? list.count + 1 : 1;
    this.totals = totals;
    this.chance = chance;
    this.next = undefined;
    this.census = 0;
  }

  /** The same rows, to wait for something else. */
  fork(): Run {
    return new Run(this.row, this.previous, this.count > 1, this.chance, this.totals);
  }

  /** The runs that led to this one, from the first of the last `length` rows. */
  path(length = Infinity): Run[] {
    const path: Run[] = [this];
    for (let run = this.previous; run && path.length < length; run = run.previous) path.push(run);
    return path.reverse();
  }
}

/** By their rows from the first on; of two that have the same, the one whose list ends sooner. */
export function compareRuns(a: Run, b: Run): number {
  if (a.start !== b.start) return a.start - b.start;
  const longer = lengthOf(a) - lengthOf(b);
  let left = shortened(a, longer);
  let right = shortened(b, -longer);
  let byRows = 0;
  let byLists = 0;
  // Backwards, so the difference that is found last is the first.
  for (; left && right && left !== right; left = left.previous, right = right.previous) {
    byRows = left.row - right.row || byRows;
    byLists = left.count - right.count || byLists;
  }
  return byRows || longer || byLists;
}

function lengthOf({ count, earlier }: Run): number {
  return earlier ? count + lengthOf(earlier) : count;
}

function shortened(run: Run, rows: number): Run | undefined {
  let shorter: Run | undefined = run;
  for (let left = rows; left > 0; left--) shorter = shorter?.previous;
  return shorter;
}

/** Whether the test holds for every row of a list but the first `skipped`. */
export function holdsThroughout(list: Run, skipped: number, test: (element: Run) => boolean): boolean {
  for (let run = list, left = list.count - skipped; left > 0; left--, run = run.previous as Run) {
    if (!test(run)) return false;
  }
  return true;
}

export function totalsWith(before: readonly number[] | undefined, values: readonly number[]): number[] {
  const totals = before?.slice() ?? values.flatMap(() => [0, NaN, NaN, NaN]);
  values.forEach((value, column) => {
    if (Number.isNaN(value)) return;
    const at = column * TOTALS_WIDTH;
    const isFirst = totals[at + TOTALS.COUNT]++ === 0;
    totals[at + TOTALS.SUM] = isFirst ? value : totals[at + TOTALS.SUM] + value;
    if (isFirst || value < totals[at + TOTALS.MIN]) totals[at + TOTALS.MIN] = value;
    if (isFirst || value > totals[at + TOTALS.MAX]) totals[at + TOTALS.MAX] = value;
  });
  return totals;
}
