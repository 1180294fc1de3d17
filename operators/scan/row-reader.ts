import { hasBeyond } from '../../protocol/columns/arrays.ts';
import { distinctCoded, mapCoded, type Coded, type Value } from '../../protocol/columns/columns.ts';
import { isRounded } from '../../protocol/columns/digits.ts';
import { Records, type Input } from '../../protocol/columns/records.ts';
import type { Fault, Reading, Rows } from '../../protocol/formats/values/rows.ts';
import { missingNumbers, withAllDigits } from '../../protocol/formats/values/values.ts';

/** One batch of input on its way to being evaluated: its columns, each parsed once, and the faults found in them. */
export class RowReader {
  readonly rows: Rows;
  readonly reading: Reading;
  /** The first fault of each row that has one. */
  readonly faults = new Map<number, Fault>();
  /** Filled in once the times are known. */
  times: Float64Array = new Float64Array(0);
  /** 1 for the rows that WHERE lets through. What is wrong with the others is of no account. */
  passed: Float64Array | undefined;
  readonly #input: Input;
  readonly #parsed = new Map<string, Float64Array | Coded>();

  constructor(input: Input, rows: Rows, reading: Reading) {
    this.#input = input;
    this.rows = rows;
    this.reading = { ...reading, report: (fault) => this.report(fault) };
    for (const fault of rows.faults) this.report(fault);
  }

  report(fault: Fault): void {
    if (!this.faults.has(fault.row) && (this.passed?.[fault.row] ?? 1) === 1) this.faults.set(fault.row, fault);
  }

  numbers(column: string): Float64Array {
    return this.#once(`number ${column}`, () => {
      const numbers = this.rows.numbers(column, this.reading);
      const missing = missingNumbers(this.reading);
      return missing.length === 0 ? numbers : numbers.map((number) => (missing.includes(number) ? NaN : number));
    });
  }

  /** For a column whose last digits matter. A whole number that a double rounds is a fault, and `fix` says what to do. */
  exactNumbers(column: string, fix: string): Float64Array {
    const numbers = this.numbers(column);
    if (!hasBeyond(2 ** 53, numbers)) return numbers;
    const { codes, values } = this.values(column);
    numbers.forEach((number, row) => {
      const value = withAllDigits(values[codes[row]], number);
      if (typeof value === 'string' && Math.abs(number) > Number.MAX_SAFE_INTEGER && isRounded(value))
        this.report({ row, column, value, problem: `has more digits than a number keeps. ${fix}` });
    });
    return numbers;
  }

  /** Numbers to group by. One that a double would round is its digits, as text. */
  numberKeys(column: string): Coded {
    const numbers = this.numbers(column);
    const { codes, values } = this.values(column);
    const keys: Value[] = values.map(() => null);
    for (let row = 0; row < numbers.length; row++) {
      if (keys[codes[row]] === null && Number.isFinite(numbers[row]))
        keys[codes[row]] = withAllDigits(values[codes[row]], numbers[row] + 0);
    }
    return distinctCoded(codes, keys);
  }

  dates(column: string): Float64Array {
    return this.#once(`date ${column}`, () => this.rows.dates(column, this.reading));
  }

  values(column: string): Coded {
    return this.#once(`value ${column}`, () => this.rows.values(column, this.reading));
  }

  texts(column: string): Coded {
    return this.#once(`text ${column}`, () => mapCoded(this.values(column), (value) => value?.toString() ?? null));
  }

  records(): Records {
    return Records.of(this.#input, this.rows);
  }

  #once<C extends Float64Array | Coded>(key: string, parse: () => C): C {
    if (!this.#parsed.has(key)) this.#parsed.set(key, parse());
    return this.#parsed.get(key) as C;
  }
}
