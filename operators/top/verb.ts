/**
 * TOP: the best rows of a sliding window, over the possible worlds.
 * After Jin, Yi, Chen, Yu and Lin, "Sliding-window Top-k Queries on Uncertain Streams" (VLDB 2008).
 */
import { plural } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/language/tree.ts';
import { lengthOf } from '../../protocol/time/durations.ts';
import type { Operator, Verb } from '../operator.ts';
import { sortByTime } from '../scan/batch.ts';
import type { Scope } from '../scan/scope.ts';
import { mergeInOrder } from '../shared/keys/answer-keys.ts';
import type { TopAnswer, TopGroupEntry } from './answer.ts';
import type { Design, Emit } from './design.ts';
import type { TopChunk } from './listings.ts';
import { orderingOf } from './merge.ts';
import { scoringOf } from './scoring.ts';
import { shownGroups, shownRows } from './shown-rows.ts';
import { split, type TopPart } from './split.ts';
import { TopState, type TopSnapshot } from './state.ts';
import { parseTop, type TopSyntax } from './syntax.ts';

export const TOP: Verb<TopAnswer, { RETURN: TopAnswer; DISTINCT: TopAnswer<TopGroupEntry> }> = {
  parse(parser) {
    const syntax = parseTop(parser);
    return (scope) => topOperator(syntax, scope);
  },
};

function topOperator(syntax: TopSyntax, scope: Scope): Operator<TopPart, TopChunk> {
  const scoring = scoringOf(syntax, scope);
  const keys = syntax.partition.map(({ expression }) => scope.key(expression));
  scope.where(syntax.where);
  const shown = syntax.distinct
    ? shownGroups(scoring.slots, scope.dateKey(syntax.distinct)?.show)
    : shownRows(syntax, scope, scoring.slots);
  const names = syntax.partition.map(({ name }) => name);
  const slots = { scoresOf: scoring.scoresOf, keys, shown: shown.slots };
  const ordering = orderingOf(scope, syntax.partition, shown, !syntax.emit && keys.length > 0);
  const design: Design = {
    method: scoring.method,
    traitReader: scoring.traitReader,
    window: windowOf(syntax, scope),
    emit: emitOf(syntax, scope),
    keys: keys.length,
    hasAlternatives: scope.hasAlternatives,
    hasTime: scope.timeline !== undefined,
    takesAnyOrder: !syntax.within && !syntax.emit && !scope.hasAlternatives && scope.timeline !== undefined,
  };
  return {
    answersEarly: syntax.emit !== undefined,
    takesAnyOrder: design.takesAnyOrder,
    repeats: repeatsOf(syntax),
    explanation: explain(syntax, scoring.isNoisy),
    layout: { groups: { partition: names }, spread: 'top' },
    split: (batch, owners) => split(design, slots, batch.isUnsorted ? sortByTime(batch) : batch, owners),
    keysOf: design.takesAnyOrder ? (batch) => keys.map((key) => key.of(batch)) : undefined,
    createState: (snapshots) => new TopState(design, snapshots as TopSnapshot[]),
    merge: (chunks) => mergeInOrder(ordering, chunks),
    ordering,
  };
}

function repeatsOf({ emit, within }: TopSyntax): Operator['repeats'] {
  if (typeof emit !== 'object' || emit.kind !== 'time') return undefined;
  return { every: lengthOf(emit), within: within?.kind === 'time' ? lengthOf(within) : Infinity };
}

function windowOf({ within, emit }: TopSyntax, scope: Scope): Design['window'] {
  if (within?.kind !== 'time') return within?.count;
  const every = typeof emit === 'object' && emit.kind === 'time' ? emit : undefined;
  return scope.requireTimeline(within.place).reachOf(within, every);
}

function emitOf({ emit }: TopSyntax, scope: Scope): Emit {
  if (typeof emit !== 'object') return { kind: emit ?? 'end' };
  return emit.kind === 'events' ? emit : { kind: 'time', grid: scope.requireTimeline(emit.place).gridOf(emit) };
}

function describeList({ question, score, isAscending, distinct }: TopSyntax): string {
  const top = `the top ${question.k} by ${isAscending ? 'lowest' : 'highest'} ${textOf(score)}`;
  const entry = distinct ? 'group' : 'row';
  if (question.method === 'PT_K') return `every ${entry} likelier than ${question.threshold} to be in ${top}`;
  if (question.method === 'U_TOPK') return `the likeliest list of ${top}`;
  if (question.method === 'U_KRANKS') return `the likeliest row for each rank of ${top}`;
  return `the ${plural(question.k, entry)} likeliest to be in ${top}`;
}

function explain(syntax: TopSyntax, isNoisy: boolean): string[] {
  const { distinct, where, partition, within, emit } = syntax;
  const otherwise = emit ? 'when the listed rows change' : 'once, at the end of the input';
  const when = typeof emit === 'object' ? `every ${textOf(emit)}` : otherwise;
  return [
    `Lists ${describeList(syntax)}${where ? `, among the rows where ${textOf(where)}` : ''}.`,
    ...(distinct ? [`Each ${textOf(distinct)} is a group, ranked by its best true row.`] : []),
    ...(isNoisy ? ['The scores are uncertain, so each probability is approximate, to within 0.001.'] : []),
    ...(partition.length > 0 ? [`Partitions: by ${partition.map(({ name }) => name).join(', ')}.`] : []),
    `Answers: ${when}, about ${within ? `the last ${textOf(within)}` : 'all the rows so far'}.`,
  ];
}
