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
  readonly #inputs: ReturnType<typeof inputsOf>;

  /** `timeKind` is what `time` stands for, once there is one. */
  constructor(
    columns: InputColumns,
    reading: Reading,
    timeKind: Kind | undefined,
    requireExact: Names['requireExact'],
  ) {
    const inputs = { ...inputsOf(columns, timeKind), requireExact };
    super(inputs, reading);
    this.#inputs = inputs;
  }

  /** `js` comes from this compiler, and is of a type that is held as a number. */
  numbers(js: string, expression: Expression): Evaluator<Float64Array> {
    const plain = this.#inputs.plain.get(js);
    if (plain) return plain as Evaluator<Float64Array>;
    const fill = this.#loop<Float64Array>(js, expression);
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
    const fill = this.#loop<Int32Array>(`dictionary.codeOf(${js})`, expression);
    return (reader) => {
      const dictionary = new Dictionary();
      const codes = fill(reader, allocate(Int32Array, reader.rows.length), dictionary.codeOf(null), dictionary);
      return { codes, values: dictionary.values };
    };
  }

  #loop<A extends Float64Array | Int32Array>(js: string, expression: Expression) {
    const { evaluators, declarations } = this.#inputs;
    const loop = this.program.build<Loop>(
      'inputs, into, from, dictionary',
      `${declarations.join(' ')} let i = from;
       try { for (; i < into.length; i++) into[i] = ${js}; } catch (error) { return [i, error]; }`,
    );
    return (reader: RowReader, into: A, failed: number, dictionary?: Dictionary): A => {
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

/** The `Names` of one loop, which note the columns that it reads. */
function inputsOf(columns: InputColumns, timeKind: Kind | undefined) {
  const evaluators: Evaluator<Float64Array | Coded>[] = [];
  const declarations: string[] = [];
  /** Code that is no more than a column needs no loop. */
  const plain = new Map<string, Evaluator<Float64Array | Coded>>();

  function looseKind(reference: Reference): Look | undefined {
    if (timeKind && isTime(reference)) return undefined;
    const { looksLike = 'number', dateType } = columns.find(reference);
    return dateType ? undefined : looksLike;
  }

  function resolve(reference: Reference, wanted: Kind | undefined): Code {
    if (timeKind && isTime(reference)) return add(timeKind, (reader) => reader.times);
    const { name, dateType } = columns.find(reference);
    const kind = dateType ? 'date' : (wanted ?? 'text');
    // A format's own dates are shown as dates already, and its days as days.
    columns.use(name, dateType && wanted !== 'date' ? 'text' : kind);
    return { ...add(kind, (reader) => reader[READERS[kind]](name)), isDay: dateType === 'day' };
  }

  function add(type: Kind, evaluate: Evaluator<Float64Array | Coded>): Code {
    const at = evaluators.push(evaluate) - 1;
    const js = type === 'text' ? `v${at}[c${at}[i]]` : `c${at}[i]`;
    const variables = type === 'text' ? `{ codes: c${at}, values: v${at} }` : `c${at}`;
    declarations.push(`const ${variables} = inputs[${at}];`);
    plain.set(js, evaluate);
    return { type, js };
  }

  return { evaluators, declarations, plain, looseKind, resolve };
}

const READERS = { number: 'numbers', date: 'dates', text: 'texts' } as const;

export function isTime(reference: Reference): boolean {
  return fold(nameOf(reference)) === 'time';
}
