import { allocate } from '../../protocol/columns/arena.ts';
import { Dictionary, codedFromNumbers, mapCoded, type Coded } from '../../protocol/columns/columns.ts';
import { ValueError } from '../../protocol/errors.ts';
import { fold, type Kind, type Look, type Reading } from '../../protocol/formats/values/rows.ts';
import { nameOf, textOf, type Expression, type Reference } from '../../protocol/language/tree.ts';
import { Zone } from '../../protocol/time/zone.ts';
import type { Code, Names } from '../expressions/code.ts';
import { Compiler } from '../expressions/compiler.ts';
import { presenter } from '../expressions/conversions.ts';
import type { InputColumns } from './input-columns.ts';
import type { RowReader } from './row-reader.ts';

export type Evaluator<C> = (reader: RowReader) => C;

/** A generated loop: it fills `into` from row `from` on, and returns early with the row where a value fails. */
type Loop = (
  inputs: unknown[],
  into: Float64Array | Int32Array,
  from: number,
  dictionary?: Dictionary,
) => [number, unknown] | undefined;

/** Compiles an expression over the input's columns into one loop over a batch. */
export class ColumnCompiler extends Compiler {
  readonly #inputs: Inputs;

  /** `timeKind` is what `time` stands for, once there is one. */
  constructor(
    columns: InputColumns,
    reading: Reading,
    timeKind: Kind | undefined,
    requireExact: Names['requireExact'],
  ) {
    const inputs = Object.assign(new Inputs(columns, timeKind), { requireExact });
    super(inputs, reading);
    this.#inputs = inputs;
  }

  /** `js` comes from this compiler, and is of a type that is held as a number. */
  numbers(js: string, expression: Expression): Evaluator<Float64Array> {
    const plain = this.#inputs.plain.get(js);
    if (plain) return plain as Evaluator<Float64Array>;
    const fill = this.#loop(js, expression);
    return (reader) => fill(reader, allocate(Float64Array, reader.rows.length), NaN);
  }

  /** Dates are spelled in UTC, so that they sort in time order, and are the same keys in any zone. */
  coded({ type, js }: Code, expression: Expression): Evaluator<Coded> {
    const present = presenter({ type }, Zone.UTC);
    if (present) {
      const numbers = this.numbers(js, expression);
      return (reader) => mapCoded(codedFromNumbers(numbers(reader)), (value) => present(Number(value ?? NaN)));
    }
    const plain = this.#inputs.plain.get(js);
    if (plain) return plain as Evaluator<Coded>;
    const fill = this.#loop(`dictionary.codeOf(${js})`, expression);
    return (reader) => {
      const dictionary = new Dictionary();
      const codes = fill(reader, allocate(Int32Array, reader.rows.length), dictionary.codeOf(null), dictionary);
      return { codes, values: dictionary.values };
    };
  }

  #loop(js: string, expression: Expression) {
    const { evaluators, declarations } = this.#inputs;
    const loop = this.program.build<Loop>(
      'inputs, into, from, dictionary',
      `${declarations.join(' ')} let i = from;
       try { for (; i < into.length; i++) into[i] = ${js}; } catch (error) { return [i, error]; }`,
    );
    return <A extends Float64Array | Int32Array>(
      reader: RowReader,
      into: A,
      failed: number,
      dictionary?: Dictionary,
    ): A => {
      const inputs = evaluators.map((evaluate) => evaluate(reader));
      for (let stop = loop(inputs, into, 0, dictionary); stop; stop = loop(inputs, into, stop[0] + 1, dictionary)) {
        const [row, error] = stop;
        if (!(error instanceof ValueError)) throw error;
        reader.report({ row, problem: `in ${textOf(expression)}, ${error.message}` });
        into[row] = failed;
      }
      return into;
    };
  }
}

/** The columns that one loop reads. */
class Inputs implements Names {
  readonly evaluators: Evaluator<Float64Array | Coded>[] = [];
  readonly declarations: string[] = [];
  /** Code that is no more than a column needs no loop. */
  readonly plain = new Map<string, Evaluator<Float64Array | Coded>>();
  readonly #columns: InputColumns;
  readonly #timeKind: Kind | undefined;

  constructor(columns: InputColumns, timeKind: Kind | undefined) {
    this.#columns = columns;
    this.#timeKind = timeKind;
  }

  looseKind(reference: Reference): Look | undefined {
    if (this.#timeKind && isTime(reference)) return undefined;
    const { looksLike = 'number', dateType } = this.#columns.find(reference);
    return dateType ? undefined : looksLike;
  }

  resolve(reference: Reference, wanted: Kind | undefined): Code {
    if (this.#timeKind && isTime(reference)) return this.#add(this.#timeKind, (reader) => reader.times);
    const { name, dateType } = this.#columns.find(reference);
    const kind = dateType ? 'date' : (wanted ?? 'text');
    // A format's own dates are shown as dates already, and its days as days.
    this.#columns.use(name, dateType && wanted !== 'date' ? 'text' : kind);
    return { ...this.#add(kind, (reader) => reader[READERS[kind]](name)), isDay: dateType === 'day' };
  }

  #add(type: Kind, evaluate: Evaluator<Float64Array | Coded>): Code {
    const at = this.evaluators.push(evaluate) - 1;
    const js = type === 'text' ? `v${at}[c${at}[i]]` : `c${at}[i]`;
    this.declarations.push(
      `const ${type === 'text' ? `{ codes: c${at}, values: v${at} }` : `c${at}`} = inputs[${at}];`,
    );
    this.plain.set(js, evaluate);
    return { type, js };
  }
}

const READERS = { number: 'numbers', date: 'dates', text: 'texts' } as const;

export function isTime(reference: Reference): boolean {
  return fold(nameOf(reference)) === 'time';
}
