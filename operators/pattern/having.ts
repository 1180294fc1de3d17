import { errorAt } from '../../protocol/errors.ts';
import { conjuncts, isCall, walk, type Call, type Expression } from '../../protocol/language/tree.ts';
import { TIE } from '../shared/probability/ties.ts';
import { OF_MATCH, type MatchNames, type OfMatch } from './match-names.ts';

export const DEFAULT_THRESHOLD = 0.01;

export function compileHaving(having: Expression | undefined, names: MatchNames) {
  const [conditions, parts] = having ? [conjuncts(having), [...walk(having)]] : [[], []];
  const isOnConfidence = (each: Expression): boolean => names.isConfidence(each) || names.isComputed(each);
  const isDefault = !parts.some(isOnConfidence);
  const comparisons = parts.filter(isComparison).filter(({ operands }) => operands.some(isOnConfidence));
  const cutoffs = comparisons.flatMap(({ operands }) => operands.flatMap(cutoffFrom)).sort((a, b) => a - b);
  const tests = conditions.map((condition) => names.test(condition));
  if (isDefault) tests.push(`confidence > ${DEFAULT_THRESHOLD * (1 + TIE)}`);
  const threshold = Math.max(isDefault ? DEFAULT_THRESHOLD : 0, ...conditions.map((each) => thresholdIn(each, names)));
  const isThreshold = (each: Expression): boolean =>
    thresholdIn(each, names) > 0 && (isCall(each, '>') || isCall(each, '>='));
  return {
    /** No match with this confidence or less can pass, so a run that falls to it is dropped. */
    floor: threshold * (1 - 2 * TIE),
    /** Every match with more than this passes. */
    enough: conditions.every(isThreshold) ? threshold * (1 + 2 * TIE) : Infinity,
    /** Whether the query says nothing of confidence, and so gets `DEFAULT_THRESHOLD`. */
    isDefault,
    /** The constants that the confidence is compared with, and a value between each two: where the verdict can turn. */
    probes: cutoffs.flatMap((cutoff, at) => [((cutoffs[at - 1] ?? 0) + cutoff) / 2, cutoff]),
    holds: names.compiler.program.build<(...match: OfMatch) => boolean>(OF_MATCH, `return ${tests.join(' && ')};`),
  };
}

const isComparison = (expression: Expression): expression is Call =>
  expression.kind === 'call' && ['>', '>=', '<', '<=', '=', 'BETWEEN'].includes(expression.name);

/** The number, if this side of a comparison with a confidence is one. */
function cutoffFrom(side: Expression): number[] {
  if (side.kind !== 'literal' || typeof side.value !== 'number') return [];
  if (side.value > 1) throw errorAt(side.place, 'A confidence is between 0 and 1', 'For 90%, write 0.9.');
  return [side.value];
}

/** The least confidence that the condition can let through, as far as its form shows. */
function thresholdIn(condition: Expression, names: MatchNames): number {
  if (!isComparison(condition)) return 0;
  const [more, less] = condition.name.startsWith('<') ? condition.operands.toReversed() : condition.operands;
  return names.isConfidence(more) && less.kind === 'literal' && typeof less.value === 'number' ? less.value : 0;
}
