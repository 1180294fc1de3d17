/** The fields of an answer, each as code that writes it to a buffer at the owner, and code that reads it back. */
import { errorAt } from '../../protocol/errors.ts';
import { textOf, type Expression, type Named } from '../../protocol/language/tree.ts';
import type { Code } from '../expressions/code.ts';
import { isHeldAsNumber } from '../expressions/conversions.ts';
import { shownKeyCode } from '../shared/keys/answer-keys.ts';
import type { PatternFactor } from './answer.ts';
import type { PatternChunk, AnswerCursor, AnswerWriter } from './answer-buffer.ts';
import type { Carried } from './carried.ts';
import { runAt } from './event-names.ts';
import type { Factor } from './factors.ts';
import { OF_MATCH, type MatchNames } from './match-names.ts';
import { mentionOf, type Mention } from './mentions.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { PatternSyntax } from './syntax.ts';

interface Field {
  readonly write: string;
  readonly read: string;
}

type Entry = readonly [name: string, field: Field];

export class Fields {
  readonly write: (
    log: RowLog,
    run: Run,
    time: number,
    confidence: number,
    low: number,
    high: number,
    buffer: AnswerWriter,
  ) => void;
  /** Answer i of a chunk. They must be read in order. */
  readonly read: (buffer: AnswerCursor, chunk: PatternChunk, i: number) => object;
  /** The name of the field that EXPLAIN fills, if there is one. */
  explained: string | undefined;
  readonly #syntax: PatternSyntax;
  readonly #names: MatchNames;
  readonly #carried: Carried;
  readonly #factorsOf: (match: Run, log: RowLog) => Factor[];

  constructor(
    syntax: PatternSyntax,
    names: MatchNames,
    carried: Carried,
    factorsOf: (match: Run, log: RowLog) => Factor[],
  ) {
    this.#syntax = syntax;
    this.#names = names;
    this.#carried = carried;
    this.#factorsOf = factorsOf;
    const items = syntax.returns ?? [];
    // A lone column is shown as the rest of the query reads it, so the rest goes first.
    const computed = items.map((item) => (item.expression.kind === 'call' ? this.#entriesOf(item) : undefined));
    const entries = items.flatMap((item, at) => computed[at] ?? this.#entriesOf(item));
    if (items.every(({ expression }) => names.wordOf(expression) === 'explain')) entries.unshift(...this.#usual());
    const { write, read } = this.#group(entries);
    this.write = names.compiler.program.build(`${OF_MATCH}, buffer`, write);
    this.read = names.compiler.program.build('buffer, chunk, i', `return ${read};`);
  }

  #usual(): Entry[] {
    const names = [
      'time',
      'partition',
      'confidence',
      ...(this.#syntax.isExists ? ['low', 'high', 'event'] : ['events']),
    ];
    return names.flatMap((name): Entry[] => {
      const field = this.#own(name);
      return field ? [[name, field]] : [];
    });
  }

  #entriesOf({ name, expression }: Named): Entry[] {
    if (expression.kind === 'star') return this.#usual();
    const word = this.#names.wordOf(expression);
    const own = word === 'explain' ? this.#explain(expression) : this.#own(word);
    // The answer's own fields keep their spelling, however the query writes them.
    const key = word && own && name === textOf(expression) ? word : name;
    if (word === 'explain') this.explained = key;
    return [[key, own ?? this.#fieldOf(expression)]];
  }

  #own(word: string | undefined): Field | undefined {
    const { partition, positives, isExists, every } = this.#syntax;
    const { compiler } = this.#names;
    if (word === 'time')
      return {
        write: '',
        read: compiler.present({ type: this.#carried.scope.timeKind ?? 'number', js: 'chunk.times[i]' }),
      };
    if (word === 'confidence' || word === 'low' || word === 'high') return this.#scalar({ type: 'number', js: word });
    if (word === 'partition')
      return this.#group(
        partition.map(({ name, expression }, at) => {
          const show = this.#carried.scope.dateKey(expression)?.show;
          return [name, { write: '', read: shownKeyCode('chunk.keys', at, compiler.program, show) }];
        }),
      );
    if (every || word !== (isExists ? 'event' : 'events')) return undefined;
    if (isExists) return this.#row('run.row');
    return this.#group(
      positives.map((component) => [
        component.name,
        component.isList
          ? this.#list({ component, part: 'all', column: undefined })
          : this.#row(`${runAt(component, positives.length - 1)}.row`),
      ]),
    );
  }

  #fieldOf(expression: Expression): Field {
    const names = this.#names;
    if (expression.kind !== 'reference') return this.#scalar(names.compiler.any(expression));
    const shared = !mentionOf(expression, this.#syntax.components) && names.sharedColumn(expression);
    if (shared) return this.#scalar(this.#carried.shown(shared)('run.row'));
    const mention = names.mention(expression);
    if (mention.part === 'all') return this.#list(mention);
    if (mention.part === 'length') return this.#scalar(names.compiler.any(expression));
    return this.#ofRow(mention, names.rowOf(mention, expression));
  }

  #ofRow({ column }: Mention, row: string): Field {
    return column ? this.#scalar(this.#carried.shown(column)(row)) : this.#row(row);
  }

  #scalar(code: Code): Field {
    const { js } = code;
    if (!isHeldAsNumber(code)) return { write: `buffer.values.push(${js});`, read: 'buffer.value()' };
    return {
      write: `buffer.numbers.push(${js});`,
      read: this.#names.compiler.present({ ...code, js: 'buffer.number()' }),
    };
  }

  #row(row: string): Field {
    this.#carried.keepRecords();
    return { write: `buffer.rows.push(${row});`, read: 'buffer.row()' };
  }

  #list(mention: Mention): Field {
    const { write, read } = this.#ofRow(mention, 'element.row');
    return {
      write: `{ const list = ${this.#names.elementsOf(mention)}; buffer.numbers.push(list.length); for (const element of list) ${write} }`,
      read: `buffer.list(() => ${read})`,
    };
  }

  #group(entries: readonly Entry[]): Field {
    return {
      write: entries.map(([, { write }]) => write).join(' '),
      read: this.#names.compiler.program.object(entries.map(([name, { read }]) => [name, read])),
    };
  }

  #explain({ place }: Expression): Field {
    if (this.#syntax.isExists)
      throw errorAt(place, 'EXPLAIN is for single matches', 'Leave out EXISTS, to see each match and its factors.');
    this.#carried.keepRecords();
    const { program } = this.#names.compiler;
    return {
      write: `${program.call(writeFactors, program.call(this.#factorsOf, 'run', 'log'), 'buffer')};`,
      read: program.call(readFactors, 'buffer'),
    };
  }
}

function writeFactors(factors: readonly Factor[], buffer: AnswerWriter): void {
  buffer.numbers.push(factors.length);
  for (const { isTrue, reason, chance, rows } of factors) {
    buffer.values.push(isTrue ? 'true' : 'absent', reason);
    buffer.numbers.push(chance);
    buffer.numbers.push(rows.length);
    for (const row of rows) buffer.rows.push(row);
  }
}

function readFactors(buffer: AnswerCursor): PatternFactor[] {
  return buffer.list(() => ({
    must_be: buffer.value() as PatternFactor['must_be'],
    because: buffer.value() as string,
    factor: buffer.number(),
    rows: buffer.list(() => buffer.row()),
  }));
}
