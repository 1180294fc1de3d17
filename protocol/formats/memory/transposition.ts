/** A program's rows into columns. */
import { fold } from '../values/rows.ts';
import { columnFrom, type ColumnsInput, type InputColumn } from './columnar.ts';
import { columnOf, columnsOf, isRowObject, type RowObject } from './objects.ts';

/** Rows with more names are left to `columnsOf`, which has the limit. */
const MAX_NAMES = 1000;

/** A column as it fills. Numbers are kept apart, so that they need no boxes. */
type Gathered = { readonly numbers: Float64Array; others: unknown[] | undefined };

export function transposed(rows: readonly RowObject[], wants: (name: string) => boolean): ColumnsInput {
  const gathered = gather(rows, wants);
  const names = (gathered ? [...gathered.keys()] : columnsOf(rows)).filter(wants);
  const isQuick = gathered !== undefined && new Set(names.map(fold)).size === names.length;
  const columnNamed = (name: string): InputColumn =>
    isQuick ? columnOfAll(gathered.get(name) as Gathered) : columnOf(rows, name, names);
  return { format: 'columns', length: rows.length, names, columns: names.map(columnNamed) };
}

/** Visits each row once, as they seldom fit in the cache. Undefined if one has a nested field. */
function gather(rows: readonly RowObject[], wants: (name: string) => boolean) {
  const all = new Map<string, Gathered | null>();
  // Most rows have the names of the row before, which is cheaper to see than to look each up.
  const names: string[] = [];
  const columns: (Gathered | null)[] = [];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    let at = 0;
    for (const name in row) {
      if (names[at] !== name) {
        if (all.size > MAX_NAMES) return undefined;
        if (!all.has(name))
          all.set(name, wants(name) ? { numbers: new Float64Array(rows.length).fill(NaN), others: undefined } : null);
        names[at] = name;
        columns[at] = all.get(name) ?? null;
      }
      const column = columns[at++];
      const field = row[name];
      if (typeof field === 'object' && isRowObject(field)) return undefined;
      if (column === null || field === null || field === undefined) continue;
      if (typeof field === 'number' && !Number.isNaN(field)) column.numbers[index] = field;
      else (column.others ??= Array<unknown>(rows.length))[index] = field;
    }
  }
  return all;
}

function columnOfAll({ numbers, others }: Gathered): InputColumn {
  if (!others) return numbers;
  return columnFrom(numbers.length, (row) => others[row] ?? (Number.isNaN(numbers[row]) ? null : numbers[row]));
}
