/** A list of solutions, as a column of term ids for each variable. Columns are shared, and never written to again. */
import { concatArrays, takeCodes, totalLength } from '../../protocol/columns/arrays.ts';
import { DataError, grouped } from '../../protocol/errors.ts';
import type { Variable } from '../../protocol/language/sparql/algebra.ts';
import type { Groups } from '../shared/keys/grouping.ts';
import { PairTable } from '../shared/keys/pair-table.ts';

export interface Solutions {
  readonly length: number;
  /** 0 is unbound, as is a variable without a column. */
  readonly columns: ReadonlyMap<Variable, Int32Array>;
}

/** The one solution that binds nothing. */
export const UNIT: Solutions = { length: 1, columns: new Map() };
export const NONE: Solutions = { ...UNIT, length: 0 };

const MOST_SOLUTIONS = 2 ** 24;

export function checkSize(length: number): void {
  if (length <= MOST_SOLUTIONS) return;
  throw new DataError(
    `A part of the query has more than ${grouped(MOST_SOLUTIONS)} solutions at once. Join its patterns on a shared variable, or shorten its windows.`,
  );
}

export function columnOf({ length, columns }: Solutions, variable: Variable): Int32Array {
  return columns.get(variable) ?? new Int32Array(length);
}

export function withColumn({ length, columns }: Solutions, variable: Variable, column: Int32Array): Solutions {
  return { length, columns: new Map(columns).set(variable, column) };
}

export function project({ length, columns }: Solutions, isKept: (variable: Variable) => boolean): Solutions {
  return { length, columns: new Map([...columns].filter(([variable]) => isKept(variable))) };
}

export const withoutColumn = (solutions: Solutions, dropped: Variable): Solutions =>
  project(solutions, (variable) => variable !== dropped);

export function takeSolutions({ columns }: Solutions, rows: Int32Array): Solutions {
  const taken = new Map([...columns].map(([variable, ids]) => [variable, takeCodes(ids, rows)]));
  return { length: rows.length, columns: taken };
}

export function rowsWhere(length: number, test: (row: number) => boolean): Int32Array {
  const rows = new Int32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (test(row)) rows[count++] = row;
  return rows.subarray(0, count);
}

export function keepWhere(solutions: Solutions, test: (row: number) => boolean): Solutions {
  const rows = rowsWhere(solutions.length, test);
  return rows.length === solutions.length ? solutions : takeSolutions(solutions, rows);
}

export function concatSolutions(all: readonly Solutions[]): Solutions {
  if (all.length === 1) return all[0];
  const length = totalLength(all);
  checkSize(length);
  const variables = new Set(all.flatMap(({ columns }) => [...columns.keys()]));
  const pieces = (variable: Variable): Int32Array[] => all.map((each) => columnOf(each, variable));
  return { length, columns: new Map([...variables].map((each) => [each, concatArrays(Int32Array, pieces(each))])) };
}

/** Numbers the distinct rows of some columns by first appearance, so never by their ids, which differ between workers. */
export function groupsOf(columns: readonly Int32Array[], length: number): Groups {
  const codes = new Int32Array(length);
  let size = Math.min(length, 1);
  for (let at = 0; at < columns.length && size < length; at++) {
    const pairs = new PairTable(length + 1);
    const column = columns[at];
    const first = at === 0 && columns.length > 1 ? columns[++at] : codes;
    for (let row = 0; row < length; row++) codes[row] = pairs.idOf(first[row], column[row]);
    size = pairs.size;
  }
  const firstRows = new Int32Array(size);
  for (let row = length - 1; row >= 0; row--) firstRows[codes[row]] = row;
  return { codes, size, firstRows };
}

export function distinct(solutions: Solutions): Solutions {
  const { firstRows } = groupsOf([...solutions.columns.values()], solutions.length);
  return firstRows.length === solutions.length ? solutions : takeSolutions(solutions, firstRows);
}
