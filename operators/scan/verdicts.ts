import { nextBeyond } from '../../protocol/columns/arrays.ts';
import type { Fault } from '../../protocol/formats/values/rows.ts';
import { nameOf, textOf, type Expression } from '../../protocol/language/tree.ts';
import { TIE } from '../shared/probability/ties.ts';
import type { RowReader } from './row-reader.ts';

/** What becomes of a row. One that is `DROPPED` or `MISSING` still moves the clock. */
export const Fate = { KEPT: 0, DROPPED: 1, MISSING: 2, VOID: 3 } as const;

/** The fates of a batch's rows, as they become known. Each check is one quick pass while nothing is wrong. */
export class Verdicts {
  fates: Uint8Array | undefined;
  readonly missing: Record<string, number> = {};
  readonly #reader: RowReader;

  constructor(reader: RowReader) {
    this.#reader = reader;
  }

  require(numbers: Float64Array, expression: Expression, fate: number): void {
    for (let row = nextBeyond(LARGEST, numbers, 0); row < numbers.length; row = nextBeyond(LARGEST, numbers, row + 1)) {
      if (Number.isNaN(numbers[row])) this.#skip(row, expression, fate);
      else this.#refuse(row, expression, numbers[row], 'is too large a number');
    }
  }

  dropUnless(passed: Float64Array): void {
    const fates = this.#all();
    for (let row = 0; row < fates.length; row++) fates[row] ||= +(passed[row] !== 1) * Fate.DROPPED;
  }

  probabilities(numbers: Float64Array, expression: Expression): Float64Array {
    let probabilities = numbers;
    const problem = `is not a probability, from 0 to 1. For a percentage, write PROBABILITY ${textOf(expression)} / 100`;
    for (let row = nextOutsideUnit(numbers, 0); row < numbers.length; row = nextOutsideUnit(numbers, row + 1)) {
      const number = numbers[row];
      if (Number.isNaN(number)) this.#skip(row, expression, Fate.MISSING);
      else if (number <= 0 && number >= -TIE) this.#all()[row] ||= Fate.DROPPED;
      else if (number > 1 && number <= 1 + TIE)
        (probabilities = probabilities === numbers ? numbers.slice() : probabilities)[row] = 1;
      else this.#refuse(row, expression, number, problem);
    }
    return probabilities;
  }

  voidFaults(isSkipping: boolean): Fault[] {
    const faults = [...this.#reader.faults.values()].toSorted((a, b) => a.row - b.row);
    for (const { row } of faults) this.#all()[row] = Fate.VOID;
    if (!isSkipping && faults.length > 0) this.#all().fill(Fate.VOID, faults[0].row);
    return faults;
  }

  #skip(row: number, expression: Expression, fate: number): void {
    if (this.#all()[row] !== Fate.KEPT || this.#reader.faults.has(row)) return;
    this.#all()[row] = fate;
    this.missing[textOf(expression)] = (this.missing[textOf(expression)] ?? 0) + 1;
  }

  #refuse(row: number, expression: Expression, value: number, problem: string): void {
    if (expression.kind === 'reference') this.#reader.report({ row, column: nameOf(expression), value, problem });
    else this.#reader.report({ row, problem: `${textOf(expression)} is ${value}, which ${problem}` });
  }

  #all(): Uint8Array {
    return (this.fates ??= new Uint8Array(this.#reader.rows.length));
  }
}

/** Sums of the squares of larger numbers would overflow. */
const LARGEST = 1e120;

const isInUnit = (number: number): boolean => number > 0 && number <= 1;

/** The next number that is not in (0, 1]. */
function nextOutsideUnit(numbers: Float64Array, from: number): number {
  let row = from;
  for (const end = numbers.length - 3; row < end; row += 4) {
    if (!(
      isInUnit(numbers[row]) &&
      isInUnit(numbers[row + 1]) &&
      isInUnit(numbers[row + 2]) &&
      isInUnit(numbers[row + 3])
    ))
      break;
  }
  while (row < numbers.length && isInUnit(numbers[row])) row++;
  return row;
}
