import type { Coded } from '../../protocol/columns/columns.ts';
import type { Records } from '../../protocol/columns/records.ts';
import type { Kind } from '../../protocol/formats/values/rows.ts';
import { nameOf, textOf, type Expression } from '../../protocol/language/tree.ts';
import type { Code } from '../expressions/code.ts';
import { isHeldAsNumber } from '../expressions/conversions.ts';
import type { Slot } from '../scan/batch.ts';
import type { Scope } from '../scan/scope.ts';
import { cached } from '../shared/cached.ts';
import type { Component } from './syntax.ts';

/** Code for a column's value in the log, given code for the row. */
export type Reader = (row: string) => Code;

/** The columns that travel with a row to its owner, because a condition across events or an answer reads them. */
export class Carried {
  readonly numbers: Slot<Float64Array>[] = [];
  readonly values: Slot<Coded>[] = [];
  records: Slot<Records> | undefined;
  /** For each list, the columns whose totals its runs keep. */
  readonly totalled = new Map<Component, Reader[]>();
  readonly scope: Scope;
  readonly #readers = new Map<string, Reader>();

  constructor(scope: Scope) {
    this.scope = scope;
  }

  read(expression: Expression, wanted: Kind | undefined): Reader {
    const compiler = this.scope.compiler();
    const code = compiler.any(expression, wanted);
    return this.#once(code, expression, () =>
      isHeldAsNumber(code)
        ? `numbers[${this.numbers.push(this.scope.request(compiler.numbers(code.js, expression))) - 1}]`
        : `values[${this.values.push(this.scope.request(compiler.coded(code, expression))) - 1}]`,
    );
  }

  /** As the input has it, unless the query has used it as a number or a date. */
  shown(expression: Expression): Reader {
    const { scope } = this;
    const column = scope.plainColumn(expression);
    if (!column) return this.read(expression, undefined);
    const kind = scope.columns.kinds.get(column.name);
    if (kind !== 'date' && (kind !== 'number' || column.looksLike === 'digits')) return this.key(expression);
    if (kind === 'number') scope.requireExact(expression, 'To show them all, write TEXT around it in RETURN');
    return this.read(expression, kind);
  }

  key(expression: Expression): Reader {
    const add = (): string => `values[${this.values.push(this.scope.key(expression)) - 1}]`;
    return this.#once({ type: 'object' }, expression, add);
  }

  /** The column's place among a list's totals. */
  total(list: Component, column: Reader): number {
    const columns = cached(this.totalled, list, () => []);
    return columns.includes(column) ? columns.indexOf(column) : columns.push(column) - 1;
  }

  keepRecords(): void {
    this.records ??= this.scope.records();
  }

  #once({ type, isDay }: Pick<Code, 'type' | 'isDay'>, expression: Expression, add: () => string): Reader {
    const id = `${type} ${expression.kind === 'reference' ? `.${nameOf(expression)}` : textOf(expression)}`;
    return cached(this.#readers, id, () => {
      const column = add();
      return (row) => ({ type, isDay, js: `log.${column}[${row} - log.base]` });
    });
  }
}
