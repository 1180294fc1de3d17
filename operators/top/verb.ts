/**
 * TOP: the best rows of a sliding window, over the possible worlds.
 * After Jin, Yi, Chen, Yu and Lin, "Sliding-window Top-k Queries on Uncertain Streams" (VLDB 2008).
 */
import { errorAt, plural } from '../../protocol/errors.ts';
import { textOf, type Expression } from '../../protocol/syntax/tree.ts';
import type { Slot } from '../front/batch.ts';
import type { Scope } from '../front/scope.ts';
import type { Operator, Verb } from '../operator.ts';
import type { TopAnswer } from './answer.ts';
import type { Design, Emit } from './design.ts';
import type { TopChunk } from './listings.ts';
import { Merger } from './merge.ts';
import { methodFor } from './methods/by-name.ts';
import { shownRows } from './shown-rows.ts';
import { split, type TopPart } from './split.ts';
import { TopState, type TopSnapshot } from './state.ts';
import { parseTop, type TopSyntax } from './syntax.ts';

export const TOP: Verb = {
  parse(parser) {
    const syntax = parseTop(parser);
    return (scope) => topOperator(syntax, scope);
  },
};

function topOperator(syntax: TopSyntax, scope: Scope): Operator<TopPart, TopChunk, TopAnswer> {
  const score = scoreSlot(syntax.score, scope);
  const keys = syntax.partition.map(({ expression }) => scope.key(expression));
  scope.where(syntax.where);
  const shown = shownRows(syntax.returns, scope);
  const names = syntax.partition.map(({ name }) => name);
  const slots = { score, isAscending: syntax.isAscending, keys, shown: shown.slots };
  const merger = new Merger(scope.timeline, names, shown);
  const design: Design = {
    method: methodFor(syntax.question),
    window: windowOf(syntax, scope),
    emit: emitOf(syntax, scope),
    keys: keys.length,
    hasAlternatives: scope.hasAlternatives,
    hasTime: scope.timeline !== undefined,
  };
  return {
    answersEarly: syntax.emit !== undefined,
    takesAnyOrder: false,
    explanation: explain(syntax),
    layout: { groups: { partition: names }, spread: 'top' },
    split: (batch, owners) => split(design, slots, batch, owners),
    createState: (snapshots) => new TopState(design, snapshots as TopSnapshot[]),
    merge: (chunks) => merger.merge(chunks),
  };
}

/** Dates and durations rank as well as numbers. */
function scoreSlot(score: Expression, scope: Scope): Slot<Float64Array> {
  const compiler = scope.compiler();
  const code = compiler.uncertain(score, compiler.looseKind(score) === 'date' ? 'date' : 'number');
  if (code.noise) {
    const fix = 'Rank by the value alone, and put the doubt in the row: FROM input (PROBABILITY CONF(x ± s > limit)).';
    throw errorAt(score.place, 'TOP cannot rank by an uncertain score', fix);
  }
  const { js } = code.type === 'date' || code.type === 'duration' ? code : compiler.convert(code, 'number', score);
  return scope.request(compiler.numbers(js, score), score);
}

function windowOf({ within }: TopSyntax, scope: Scope): Design['window'] {
  if (within?.kind !== 'time') return within?.count;
  const timeline = scope.requireTimeline(within.place);
  const length = timeline.lengthOf(within);
  return (time) => timeline.add(time, length);
}

function emitOf({ emit }: TopSyntax, scope: Scope): Emit {
  if (typeof emit !== 'object') return { kind: emit ?? 'end' };
  return emit.kind === 'events' ? emit : { kind: 'time', grid: scope.requireTimeline(emit.place).gridOf(emit) };
}

function explain({ question, score, isAscending, where, partition, within, emit }: TopSyntax): string[] {
  const { k } = question;
  const top = `the top ${k} by ${isAscending ? 'lowest' : 'highest'} ${textOf(score)}`;
  const lists =
    question.method === 'PT_K'
      ? `every row likelier than ${question.threshold} to be in ${top}`
      : question.method === 'U_TOPK'
        ? `the likeliest list of ${top}`
        : question.method === 'U_KRANKS'
          ? `the likeliest row for each rank of ${top}`
          : `the ${plural(k, 'row')} likeliest to be in ${top}`;
  const when =
    emit === 'change'
      ? 'when the listed rows change'
      : emit
        ? `every ${textOf(emit)}`
        : 'once, at the end of the input';
  return [
    `Lists ${lists}${where ? `, among the rows where ${textOf(where)}` : ''}.`,
    ...(partition.length > 0 ? [`Partitions: by ${partition.map(({ name }) => name).join(', ')}.`] : []),
    `Answers: ${when}, about ${within ? `the last ${textOf(within)}` : 'all the rows so far'}.`,
  ];
}
