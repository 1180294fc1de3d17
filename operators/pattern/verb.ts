/**
 * PATTERN: sequences of uncertain events, each with the probability of the worlds in which it is a match.
 * After Li, Kawashima and Kitagawa, "Complex Event Processing over Uncertain Data Streams", which extends SASE+.
 */
import { plural } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/syntax/tree.ts';
import type { Scope } from '../front/scope.ts';
import type { Operator, Verb } from '../operator.ts';
import { keepTotals, stagesOf, type Stage } from './automaton.ts';
import { Carried } from './carried.ts';
import { Endings } from './exists/endings.ts';
import { Lineage } from './exists/lineage.ts';
import { SlidingStates } from './exists/sliding.ts';
import { MAX_STATES, subsetsOf } from './exists/subsets.ts';
import { Threads } from './exists/threads.ts';
import { factorsOf } from './factors.ts';
import { Fields } from './fields.ts';
import { DEFAULT_THRESHOLD, compileHaving } from './having.ts';
import { Marker } from './marker.ts';
import { MatchNames } from './match-names.ts';
import { Matcher } from './matcher.ts';
import { mergeChunks } from './merge.ts';
import type { PatternPart, PatternRows } from './part.ts';
import { routingOf, type Routing } from './routing.ts';
import { Splitter } from './split.ts';
import { PatternState, type Design } from './state.ts';
import { joined, parsePattern, type PatternSyntax } from './syntax.ts';
import type { PatternChunk } from './tape.ts';
import { Window } from './window.ts';

export const PATTERN: Verb = {
  parse(parser) {
    const syntax = parsePattern(parser);
    return (scope) => patternOperator(syntax, scope);
  },
};

function patternOperator(syntax: PatternSyntax, scope: Scope): Operator<PatternPart, PatternChunk> {
  const timeline = scope.requireTimeline();
  const window = new Window(timeline, timeline.lengthOf(syntax.within));
  const routing = routingOf(syntax, scope);
  scope.where(routing.filters.length > 0 ? joined('AND', routing.filters) : undefined);
  const marker = new Marker(syntax, routing.tests, scope);
  const carried = new Carried(scope);
  const stages = stagesOf(syntax, routing.tests, carried, routing.checksAgreement);
  const names = new MatchNames(syntax, carried);
  const having = compileHaving(syntax.having, names);
  const fields = new Fields(syntax, names, carried, (match, log) => factorsOf(match, stages, log, window));
  keepTotals(stages, carried);

  const design: Design = {
    syntax,
    routing,
    window,
    having,
    fields,
    chainsKeys: syntax.isExists || !!fields.explained || routing.tests.some(({ moment }) => moment === 'match'),
    finder: syntax.isExists
      ? existsFinder(syntax, routing, stages, marker, having.floor)
      : (log, findings) => new Matcher(stages, window, having.floor, log, findings),
  };
  const splitter = new Splitter(syntax, routing, marker, carried, window.length);
  const remark = `Answers with a confidence of ${DEFAULT_THRESHOLD} or less are left out. HAVING CONF(*) > 0 keeps them.`;
  return {
    answersEarly: true,
    takesAnyOrder: false,
    explanation: explain(syntax, routing, having.floor),
    remarks: having.isDefault && scope.probability ? [remark] : [],
    layout: { groups: { partition: syntax.partition.map(({ name }) => name) }, spread: fields.explained },
    split: (batch, owners) => splitter.split(batch, owners),
    createState: (snapshots) => new PatternState(design, snapshots as PatternRows[]),
    merge: (chunks) => mergeChunks(chunks, fields, scope.typing),
    describeTally: (_, count) =>
      `Left out ${plural(count, 'possible answer')} whose window of ${textOf(syntax.within)} was still open when the input ended.`,
  };
}

function existsFinder(
  { positives }: PatternSyntax,
  { tests, checksAgreement }: Routing,
  stages: readonly Stage[],
  marker: Marker,
  floor: number,
): Design['finder'] {
  const threads = new Threads(stages, tests, checksAgreement);
  const alphabet = !checksAgreement && tests.every(({ moment }) => moment === 'row') && marker.alphabet(MAX_STATES);
  const subsets = alphabet && subsetsOf(threads, alphabet);
  const { bit } = positives[positives.length - 1];
  return (log, findings) =>
    new Endings(bit, floor, subsets ? new SlidingStates(subsets, log) : new Lineage(threads, log), log, findings);
}

function explain(syntax: PatternSyntax, { equated, checksAgreement, isByTime }: Routing, floor: number): string[] {
  const { isExists, components, strategy, within, partition, agreed, waits } = syntax;
  const what = isExists ? 'Gives, for each row, the chance that it ends some match' : 'Finds each match';
  const keys = [...partition.map(({ expression }) => expression), ...(checksAgreement ? [] : agreed)].map(textOf);
  const shared = [...keys, ...equated.map(({ path }) => path.map(({ name }) => name).join('.'))].join(', ');
  return [
    `${what} of ${components.map(textOf).join(', ')} that takes less than ${textOf(within)}, under ${strategy}.`,
    shared
      ? `Keys: ${shared}.`
      : `Keys: none, so ${isByTime ? 'the workers take stretches of time' : 'one worker matches'}.`,
    `Answers: ${waits ? "when a match's window ends" : "at a match's last row"}, with a confidence above ${+floor.toPrecision(6)}.`,
  ];
}
