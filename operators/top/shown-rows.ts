import { takeNumbers, takeCodes } from '../../protocol/columns/arrays.ts';
import { codedFrom, type Coded, type Column, type Value } from '../../protocol/columns/columns.ts';
import type { Records, Row } from '../../protocol/columns/records.ts';
import { Vector } from '../../protocol/formats/output/vector.ts';
import { Program } from '../../protocol/program.ts';
import { presenter } from '../expressions/conversions.ts';
import type { Slot } from '../scan/batch.ts';
import { isTime } from '../scan/column-compiler.ts';
import type { Scope } from '../scan/scope.ts';
import { shownKeys } from '../shared/keys/answer-keys.ts';
import type { TopChunk } from './listings.ts';
import type { TopSyntax } from './syntax.ts';

/** The columns that travel with a row for the sake of answers, and how an entry is made of them. */
export interface ShownRows {
  readonly slots: readonly Slot<Column>[];
  /** An entry's `row`, or its `group`. */
  subjectAt(columns: readonly Column[], index: number): Row | Value;
  entryOf(probability: number, subject: Row | Value): object;
  /** The subject in a template, unless it is made of the input's own rows. */
  readonly template?: object | undefined;
}

function valueAt(column: Column, index: number): Value {
  const { codes, values } = column as Coded;
  return values[codes[index]];
}

/** A slot's values for some entries. */
function vectorOf(slot: number, show?: (value: never) => Value): Vector<TopChunk> {
  return new Vector(({ shown, listings }, entries) => {
    const [column, rows] = [shown[slot] as Coded | Float64Array, takeCodes(listings.rows, entries)];
    if (!(column instanceof Float64Array)) return shownKeys(column, rows, show as (value: Value) => Value);
    return show ? codedFrom(rows.length, (at) => show(column[rows[at]] as never)) : takeNumbers(column, rows);
  });
}

/** The first slot is the group's. */
export function shownGroups(slots: readonly Slot<Column>[], show = (key: Value): Value => key): ShownRows {
  return {
    slots,
    subjectAt: ([groups], index) => show(valueAt(groups, index)),
    entryOf: (probability, group) => ({ probability, group }),
    template: vectorOf(0, show),
  };
}

/** The input's own columns stay unparsed until they are listed. Only what RETURN computes is worked out for every row. */
export function shownRows({ returns, score }: TopSyntax, scope: Scope, leading: readonly Slot<Column>[]): ShownRows {
  const slots = [...leading];
  const entryOf: ShownRows['entryOf'] = (probability, row) => ({ probability, row });
  const rowAt = (column: Column, index: number): Row => (column as Records).row(index, scope.typing);
  if (!returns) {
    const at = slots.push(scope.records()) - 1;
    return { slots, entryOf, subjectAt: (columns, index) => rowAt(columns[at], index) };
  }
  const program = new Program();
  const own = returns.map(({ expression }) =>
    expression.kind === 'reference' && !(scope.timeline && isTime(expression))
      ? scope.columns.find(expression).name
      : undefined,
  );
  // The score is cheaper to carry as a number than in its row. State from format version 1 has rows, so it needs their slot.
  const scored = scope.plainColumn(score);
  const isScore = (name: string): boolean => scored?.looksLike === 'number' && name === scored.name;
  const needsRows = scope.settings.isFromVersion1 || own.some((name) => name !== undefined && !isScore(name));
  let records: number | undefined;
  const vectors: [string, object][] = [];
  const fields = returns.map(({ name, expression }, at): [string, string] => {
    if (own[at] !== undefined && needsRows) {
      records ??= slots.push(scope.records(own.filter((column) => column !== undefined))) - 1;
      const column = program.constant(own[at]);
      const isInherited = own[at] in Object.prototype;
      return [name, isInherited ? `Object.hasOwn(row, ${column}) ? row[${column}] : null` : `row[${column}] ?? null`];
    }
    const compiler = scope.compiler();
    const code = compiler.any(expression, own[at] === undefined ? undefined : 'number');
    const present = presenter(code, scope.reading.zone);
    const slot = present
      ? scope.request(compiler.numbers(code.js, expression))
      : scope.request(compiler.coded(code, expression));
    vectors.push([name, vectorOf(slots.length, code.type === 'number' ? undefined : present)]);
    const column = `columns[${slots.push(slot) - 1}]`;
    return [name, present ? program.call(present, `${column}[index]`) : program.call(valueAt, column, 'index')];
  });
  const row = records === undefined ? '' : `const row = ${program.call(rowAt, `columns[${records}]`, 'index')};`;
  return {
    slots,
    entryOf,
    template: records === undefined ? Object.fromEntries(vectors) : undefined,
    subjectAt: program.build('columns, index', `${row} return ${program.object(fields)};`),
  };
}
