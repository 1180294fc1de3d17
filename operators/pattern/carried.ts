import type { Coded } from '../../protocol/columns.ts';
import type { Kind } from '../../protocol/input/rows.ts';
import type { Records } from '../../protocol/records.ts';
import { nameOf, textOf, type Expression } from '../../protocol/syntax/tree.ts';
import type { Code, Type } from '../expressions/code.ts';
import { presenter } from '../expressions/conversions.ts';
import type { Slot } from '../front/batch.ts';
import { isTime } from '../front/column-compiler.ts';
import type { Scope } from '../front/scope.ts';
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
    return this.#once(code.type, expression, () =>
      presenter(code.type)
        ? `numbers[${this.numbers.push(this.scope.request(compiler.numbers(code.js, expression))) - 1}]`
        : `values[${this.values.push(this.scope.request(compiler.coded(code, expression))) - 1}]`,
    );
  }

  /** As the input has it, unless the query has used it as a number or a date. */
  shown(expression: Expression): Reader {
    if (expression.kind !== 'reference' || isTime(expression)) return this.read(expression, undefined);
    const { columns } = this.scope;
    const kind = columns.kinds.get(columns.find(expression).name);
    return kind === 'number' || kind === 'date' ? this.read(expression, kind) : this.key(expression);
  }

  key(expression: Expression): Reader {
    return this.#once('object', expression, () => `values[${this.values.push(this.scope.key(expression)) - 1}]`);
  }

  /** The column's place among a list's totals. */
  total(list: Component, column: Reader): number {
    const columns = this.totalled.get(list) ?? [];
    this.totalled.set(list, columns);
    return columns.includes(column) ? columns.indexOf(column) : columns.push(column) - 1;
  }

  keepRecords(): void {
    this.records ??= this.scope.records();
  }

  #once(type: Type, expression: Expression, add: () => string): Reader {
    const id = `${type} ${expression.kind === 'reference' ? `.${nameOf(expression)}` : textOf(expression)}`;
    if (!this.#readers.has(id)) {
      const column = add();
      this.#readers.set(id, (row) => ({ type, js: `log.${column}[${row} - log.base]` }));
    }
    return this.#readers.get(id) as Reader;
  }
}
