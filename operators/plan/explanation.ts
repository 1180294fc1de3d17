/** What a planned query tells its user. */
import { spellName } from '../../protocol/language/tokens.ts';
import { textOf } from '../../protocol/language/tree.ts';
import type { Scope } from '../scan/scope.ts';
import type { Plan } from '../statement.ts';

/** Which columns it took for the time, the probability and the objects. */
export function describeSource(scope: Scope): string {
  const { time, probability, timeline, from } = scope;
  const parts = [
    time
      ? `Time: ${textOf(time.expression)} (${timeline?.isDated ? `dates, ${timeline.zone.name}` : 'plain numbers'}).`
      : "Time: none, so the input's order.",
    `Probability: ${probability ? textOf(probability.expression) : 'none, so every row is certain'}.`,
    from.alternatives ? `Alternatives: by ${textOf(from.alternatives)}.` : '',
    ...[...scope.columns.awaited.keys()].map(
      (name) => `The first rows have no ${spellName(name)}; it is null until it comes.`,
    ),
  ];
  return parts.filter(Boolean).join(' ');
}

export function explain({ scope, operator }: Plan): string {
  const columns = [...scope.columns.kinds].map(([name, kind]) => `${spellName(name)} (${kind})`);
  return [...operator.explanation, describeSource(scope), `Columns read: ${columns.join(', ') || 'none'}.`].join('\n');
}
