/**
 * PATTERN: sequences of uncertain events, each with the probability of the worlds in which it is a match.
 * After Li, Kawashima and Kitagawa, "Complex Event Processing over Uncertain Data Streams", which extends SASE+.
 */
import { plural } from '../../protocol/errors.ts';
import { nameOf, textOf } from '../../protocol/language/tree.ts';
import type { Operator, Verb } from '../operator.ts';
import type { Scope } from '../scan/scope.ts';
import { mergeInOrder } from '../shared/keys/answer-keys.ts';
import type { ExistsAnswer, MatchAnswer } from './answer.ts';
import { orderingOf, type PatternChunk } from './answer-buffer.ts';
import { designOf, type Design } from './design.ts';
import { existsFinder } from './exists/finder.ts';
import type { MakeFinder } from './finder.ts';
import { DEFAULT_THRESHOLD } from './having.ts';
import { Matcher } from './matcher.ts';
import type { PatternPart, PatternRows } from './part.ts';
import { respelled } from './respelling.ts';
import { splitterOf } from './split.ts';
import { PatternState } from './state.ts';
import { parsePattern } from './syntax.ts';

export const PATTERN: Verb<MatchAnswer, { 'PATTERN EXISTS': ExistsAnswer }> = {
  parse(parser) {
    const syntax = parsePattern(parser);
    return (scope) => patternOperator(designOf(syntax, scope), scope);
  },
};

function patternOperator(design: Design, scope: Scope): Operator<PatternPart, PatternChunk> {
  const { syntax, marker, having, fields } = design;
  const makeMatcher: MakeFinder = (log, findings) => new Matcher(design, log, findings);
  const makeFinder = syntax.isExists ? existsFinder(design, scope) : makeMatcher;
  const ordering = orderingOf(fields.read, scope.typing);
  const remark = `Answers with a confidence of ${DEFAULT_THRESHOLD} or less are left out. HAVING CONF(*) > 0 keeps them.`;
  return {
    answersEarly: true,
    takesAnyOrder: false,
    explanation: explain(design),
    remarks: having.isDefault && scope.probability ? [remark] : [],
    layout: { groups: { partition: syntax.partition.map(({ name }) => name) }, spread: fields.explained },
    split: splitterOf(design),
    createState: (snapshots) => new PatternState(design, makeFinder, snapshots as PatternRows[]),
    merge: (chunks) => mergeInOrder(ordering, chunks),
    ordering,
    upgrade: (keyGroups) => ({ keyGroups: respelled(keyGroups, design) }),
    conclude: (tallies, isPausing) => [
      ...(isPausing ? [] : marker.types.remarksOn(tallies)),
      ...(tallies.waiting > 0
        ? [`Left out ${plural(tallies.waiting, 'possible answer')} whose window was still open when the input ended.`]
        : []),
    ],
  };
}

function explain({ syntax, routing: { equated, checksAgreement, isByTime }, having, window }: Design): string[] {
  const { isExists, components, strategy, within, every, partition, agreed, waits } = syntax;
  const what = isExists ? `Gives the chance that a ${every ? 'period' : 'row'} ends some match` : 'Finds each match';
  const columns = [...partition.map(({ expression }) => expression), ...(checksAgreement ? [] : agreed)];
  const keys = [...columns.map(textOf), ...equated.map(nameOf)].join(', ');
  const when = every ? `every ${textOf(every)}` : waits ? "when a match's window ends" : "at a match's last row";
  return [
    `${what} of ${components.map(textOf).join(', ')}${within ? ` within ${textOf(within)}` : ''}, under ${strategy}.`,
    `Keys: ${keys || `none, so ${isByTime ? 'the workers take stretches of time' : 'one worker matches'}`}.`,
    `Answers: ${when}, with a confidence above ${+having.floor.toPrecision(6)}.`,
    ...(window.length === Infinity ? ['Without WITHIN, every row that fits a component is kept.'] : []),
  ];
}
