/**
 * PATTERN: sequences of uncertain events, each with the probability of the worlds in which it is a match.
 * After Li, Kawashima and Kitagawa, "Complex Event Processing over Uncertain Data Streams", which extends SASE+.
 */
import { plural } from '../../protocol/errors.ts';
import { joined, nameOf, textOf, walk, type Expression, type Reference } from '../../protocol/language/tree.ts';
import type { Operator, Verb } from '../operator.ts';
import type { Scope } from '../scan/scope.ts';
import { mergeInOrder } from '../shared/keys/answer-keys.ts';
import type { ExistsAnswer, MatchAnswer } from './answer.ts';
import type { PatternChunk } from './answer-buffer.ts';
import { keepTotals, stagesOf } from './automaton.ts';
import { Carried } from './carried.ts';
import { overInput } from './conditions.ts';
import { existsFinder } from './exists/finder.ts';
import { factorsOf } from './factors.ts';
import { Fields } from './fields.ts';
import { DEFAULT_THRESHOLD, compileHaving } from './having.ts';
import { Marker } from './marker.ts';
import { MatchNames } from './match-names.ts';
import { Matcher } from './matcher.ts';
import { unknownEvent } from './mentions.ts';
import { orderingOf } from './merge.ts';
import type { PatternPart, PatternRows } from './part.ts';
import { respelled } from './respelling.ts';
import { routingOf, type Routing } from './routing.ts';
import { Splitter } from './split.ts';
import { PatternState, type Design } from './state.ts';
import { parsePattern, type PatternSyntax } from './syntax.ts';
import { Window } from './window.ts';

export const PATTERN: Verb<MatchAnswer, { 'PATTERN EXISTS': ExistsAnswer }> = {
  parse(parser) {
    const syntax = parsePattern(parser);
    return (scope) => patternOperator(syntax, scope);
  },
};

function patternOperator(syntax: PatternSyntax, scope: Scope): Operator<PatternPart, PatternChunk> {
  const timeline = scope.requireTimeline();
  const isOneRow = syntax.components.length === 1 && !syntax.components[0].isList;
  const window = new Window(timeline, syntax.within ? timeline.lengthOf(syntax.within) : isOneRow ? 0 : Infinity);
  const routing = routingOf(syntax, scope);
  filter(routing.filters, syntax, scope);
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
    types: marker.types,
    having,
    fields,
    chainsKeys: syntax.isExists || !!fields.explained || routing.tests.some(({ moment }) => moment === 'match'),
    finder: syntax.isExists
      ? existsFinder({ syntax, routing, stages, marker, window, floor: having.floor }, scope)
      : (log, findings) => new Matcher(stages, window, having.floor, log, findings),
  };
  const splitter = new Splitter(syntax, routing, marker, carried, window.length);
  const ordering = orderingOf(fields, scope.typing);
  const remark = `Answers with a confidence of ${DEFAULT_THRESHOLD} or less are left out. HAVING CONF(*) > 0 keeps them.`;
  return {
    answersEarly: true,
    takesAnyOrder: false,
    explanation: explain(syntax, routing, having.floor, window.length === Infinity),
    remarks: having.isDefault && scope.probability ? [remark] : [],
    layout: { groups: { partition: syntax.partition.map(({ name }) => name) }, spread: fields.explained },
    split: (batch, owners) => splitter.split(batch, owners),
    createState: (snapshots) => new PatternState(design, snapshots as PatternRows[]),
    merge: (chunks) => mergeInOrder(ordering, chunks),
    ordering,
    upgrade: (keyGroups) => ({ keyGroups: respelled(keyGroups, syntax.partition.length, routing, scope.reading.zone) }),
    conclude: (tallies, isPausing) => [
      ...(isPausing ? [] : marker.types.remarksOn(tallies)),
      ...(tallies.waiting > 0
        ? [`Left out ${plural(tallies.waiting, 'possible answer')} whose window was still open when the input ended.`]
        : []),
    ],
  };
}

/** A name with a dot is a nested column, unless only what follows the dot is one: then an event's name is misspelled. */
function filter(conditions: readonly Expression[], { components }: PatternSyntax, scope: Scope): void {
  if (conditions.length === 0) return;
  const all = joined('AND', conditions);
  const isColumn = (reference: Reference): boolean => scope.columns.matches(nameOf(reference)).length > 0;
  for (const name of walk(all)) {
    if (name.kind === 'reference' && name.path.length > 1 && !isColumn(name) && isColumn(overInput(name) as Reference))
      throw unknownEvent(name, components);
  }
  scope.where(all);
}

function explain(
  syntax: PatternSyntax,
  { equated, checksAgreement, isByTime }: Routing,
  floor: number,
  keepsAll: boolean,
): string[] {
  const { isExists, components, strategy, within, every, partition, agreed, waits } = syntax;
  const what = isExists ? `Gives the chance that a ${every ? 'period' : 'row'} ends some match` : 'Finds each match';
  const columns = [...partition.map(({ expression }) => expression), ...(checksAgreement ? [] : agreed)];
  const keys = [...columns.map(textOf), ...equated.map(nameOf)].join(', ');
  const when = every ? `every ${textOf(every)}` : waits ? "when a match's window ends" : "at a match's last row";
  return [
    `${what} of ${components.map(textOf).join(', ')}${within ? ` within ${textOf(within)}` : ''}, under ${strategy}.`,
    `Keys: ${keys || `none, so ${isByTime ? 'the workers take stretches of time' : 'one worker matches'}`}.`,
    `Answers: ${when}, with a confidence above ${+floor.toPrecision(6)}.`,
    ...(keepsAll ? ['Without WITHIN, every row that fits a component is kept.'] : []),
  ];
}
