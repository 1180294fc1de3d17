import type { Coded, Column, Value } from '../../protocol/columns.ts';
import type { Records, Row } from '../../protocol/records.ts';
import type { Named } from '../../protocol/syntax/tree.ts';
import { presenter } from '../expressions/conversions.ts';
import type { Slot } from '../front/batch.ts';
import { isTime } from '../front/column-compiler.ts';
import type { Scope } from '../front/scope.ts';

/** The columns that travel with a row for the sake of answers, and how an entry is made of them. */
export interface ShownRows {
  readonly slots: readonly Slot<Column>[];
  /** An entry's `row`, frozen, or its `group`. */
  subjectAt(columns: readonly Column[], index: number): Row | Value;
  entryOf(probability: number, subject: Row | Value): object;
}

function valueAt(column: Column, index: number): Value {
  const { codes, values } = column as Coded;
  return values[codes[index]];
}

/** The first slot is the group's. */
export function shownGroups(slots: readonly Slot<Column>[]): ShownRows {
  return {
    slots,
    subjectAt: ([groups], index) => valueAt(groups, index),
    entryOf: (probability, group) => ({ probability, group }),
  };
}

/** The input's own columns stay unparsed until they are listed. Only what RETURN computes is worked out for every row. */
export function shownRows(
  returns: readonly Named[] | undefined,
  scope: Scope,
  leading: readonly Slot<Column>[],
): ShownRows {
  const slots = [...leading];
  let records = returns ? -1 : slots.push(scope.records()) - 1;
  const fields = returns?.map(({ name, expression }) => {
    type Read = (columns: readonly Column[], index: number, row: Row) => Value;
    const field = (read: Read): readonly [string, Read] => [name, read];
    if (expression.kind === 'reference' && !(scope.timeline && isTime(expression))) {
      const column = scope.columns.find(expression).name;
      if (records < 0) records = slots.push(scope.records()) - 1;
      return field((_, __, row) => (Object.hasOwn(row, column) ? row[column] : null));
    }
    const compiler = scope.compiler();
    const code = compiler.any(expression);
    const present = presenter(code.type);
    const at = slots.length;
    if (present) {
      slots.push(scope.request(compiler.numbers(code.js, expression)));
      return field((columns, index) => present((columns[at] as Float64Array)[index]));
    }
    slots.push(scope.request(compiler.coded(code, expression)));
    return field((columns, index) => valueAt(columns[at], index));
  });
  return {
    slots,
    entryOf: (probability, row) => ({ probability, row }),
    subjectAt(columns, index) {
      const row = records < 0 ? {} : (columns[records] as Records).row(index, scope.typing);
      return Object.freeze(
        fields ? Object.fromEntries(fields.map(([name, read]) => [name, read(columns, index, row)])) : row,
      );
    },
  };
}
