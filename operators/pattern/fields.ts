/** The fields of an answer, each as code that writes it to a buffer at the owner, and code that reads it back. */
import { errorAt } from '../../protocol/errors.ts';
import { textOf, type Expression, type Named } from '../../protocol/language/tree.ts';
import type { Code } from '../expressions/code.ts';
import { isHeldAsNumber } from '../expressions/conversions.ts';
import { shownKeyCode } from '../shared/keys/answer-keys.ts';
import type { PatternFactor } from './answer.ts';
import type { AnswerCursor, AnswerWriter, ReadAnswer } from './answer-buffer.ts';
import { runAt } from './event-names.ts';
import type { Factor } from './factors.ts';
import { OF_MATCH, type MatchNames, type OfMatch } from './match-names.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { Component, PatternSyntax } from './syntax.ts';

interface Field {
  readonly write: string;
  readonly read: string;
}

type Entry = readonly [name: string, field: Field];

export function fieldsOf(syntax: PatternSyntax, names: MatchNames, factorsOf: (match: Run, log: RowLog) => Factor[]) {
  const { partition, positives, isExists, every, returns = [] } = syntax;
  const { carried, compiler } = names;
  const { program } = compiler;
  /** The name of the field that EXPLAIN fills, if there is one. */
  let explained: string | undefined;

  function scalar(code: Code): Field {
    if (!isHeldAsNumber(code)) return { write: `buffer.values.push(${code.js});`, read: 'buffer.value()' };
    return { write: `buffer.numbers.push(${code.js});`, read: compiler.present({ ...code, js: 'buffer.number()' }) };
  }

  /** One column of a row, or else all of it. */
  function ofRow(row: string, column?: Expression): Field {
    if (column) return scalar(carried.shown(column)(row));
    carried.keepRecords();
    return { write: `buffer.rows.push(${row});`, read: 'buffer.row()' };
  }

  function ofComponent(component: Component, column?: Expression): Field {
    const run = runAt(component, positives.length - 1);
    if (!component.isList) return ofRow(`${run}.row`, column);
    const { write, read } = ofRow('element.row', column);
    return {
      write: `{ const list = ${run}.path(${run}.count); buffer.numbers.push(list.length); for (const element of list) ${write} }`,
      read: `buffer.list(() => ${read})`,
    };
  }

  const group = (entries: readonly Entry[]): Field => ({
    write: entries.map(([, { write }]) => write).join(' '),
    read: program.object(entries.map(([name, { read }]) => [name, read])),
  });

  function ofPartition({ name, expression }: Named, at: number): Entry {
    const read = shownKeyCode('chunk.keys', at, program, carried.scope.dateKey(expression)?.show);
    return [name, { write: '', read }];
  }

  /** The field that an answer has by this name, if it has one. */
  function ownField(word: string | undefined): Field | undefined {
    if (word === 'time') return { write: '', read: compiler.present({ type: names.timeKind, js: 'chunk.times[i]' }) };
    if (word === 'confidence' || word === 'low' || word === 'high') return scalar({ type: 'number', js: word });
    if (word === 'partition') return group(partition.map(ofPartition));
    if (every || word !== (isExists ? 'event' : 'events')) return undefined;
    return isExists ? ofRow('run.row') : group(positives.map((each) => [each.name, ofComponent(each)]));
  }

  const usual = (): Entry[] =>
    ['time', 'partition', 'confidence', ...(isExists ? ['low', 'high', 'event'] : ['events'])].flatMap((name) => {
      const field = ownField(name);
      return field ? [[name, field]] : [];
    });

  function fieldOf(expression: Expression): Field {
    if (expression.kind !== 'reference') return scalar(compiler.any(expression));
    const shared = names.sharedColumn(expression);
    if (shared) return ofRow('run.row', shared);
    const mention = names.mention(expression);
    if (mention.part === 'all') return ofComponent(mention.component, mention.column);
    if (mention.part === 'length') return scalar(compiler.any(expression));
    return ofRow(names.rowOf(mention, expression), mention.column);
  }

  function explanation({ place }: Expression): Field {
    if (isExists)
      throw errorAt(place, 'EXPLAIN is for single matches', 'Leave out EXISTS, to see each match and its factors.');
    carried.keepRecords();
    const factors = program.call(factorsOf, 'run', 'log');
    return { write: `${program.call(writeFactors, factors, 'buffer')};`, read: program.call(readFactors, 'buffer') };
  }

  function entriesOf({ name, expression }: Named): Entry[] {
    if (expression.kind === 'star') return usual();
    const word = names.wordOf(expression);
    const own = word === 'explain' ? explanation(expression) : ownField(word);
    // The answer's own fields keep their spelling, however the query writes them.
    const key = word && own && name === textOf(expression) ? word : name;
    if (word === 'explain') explained = key;
    return [[key, own ?? fieldOf(expression)]];
  }

  // A lone column is shown as the rest of the query reads it, so the rest goes first.
  const computed = returns.map((item) => (item.expression.kind === 'call' ? entriesOf(item) : undefined));
  const entries = returns.flatMap((item, at) => computed[at] ?? entriesOf(item));
  if (returns.every(({ expression }) => names.wordOf(expression) === 'explain')) entries.unshift(...usual());
  const { write, read } = group(entries);
  return {
    write: program.build<(...operands: [...OfMatch, buffer: AnswerWriter]) => void>(`${OF_MATCH}, buffer`, write),
    read: program.build<ReadAnswer>('buffer, chunk, i', `return ${read};`),
    explained,
  };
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
