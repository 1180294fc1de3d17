import { errorAt } from '../../protocol/errors.ts';
import { conjuncts, isCall, walk, type Call, type Expression } from '../../protocol/language/tree.ts';
import { TIE } from '../shared/probability/ties.ts';
import { OF_MATCH, type MatchNames } from './match-names.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';

export const DEFAULT_THRESHOLD = 0.01;

export interface Having {
  /** No match with this confidence or less can pass, so a run that falls to it is dropped. */
  readonly floor: number;
  /** Every match with more than this passes. */
  readonly enough: number;
  /** Whether the query says nothing of confidence, and so gets `DEFAULT_THRESHOLD`. */
  readonly isDefault: boolean;
  /** The constants that the confidence is compared with, and a value between each two: where the verdict can turn. */
  readonly probes: readonly number[];
  readonly holds: (log: RowLog, run: Run, time: number, confidence: number, low: number, high: number) => boolean;
}

export function compileHaving(having: Expression | undefined, names: MatchNames): Having {
  const conditions = having ? conjuncts(having) : [];
  const isOnConfidence = (each: Expression): boolean =>
    names.isConfidence(each) || ['low', 'high'].includes(names.wordOf(each) ?? '');
  const isDefault = !having || ![...walk(having)].some(isOnConfidence);
  const cutoffs = (having ? [...walk(having)] : []).flatMap((each) =>
    isComparison(each) && each.operands.some(isOnConfidence) ? each.operands.flatMap(cutoffFrom) : [],
  );
  cutoffs.sort((a, b) => a - b);
  const tests = conditions.map((condition) => names.test(condition));
  if (isDefault) tests.push(`confidence > ${DEFAULT_THRESHOLD * (1 + TIE)}`);
  const threshold = Math.max(isDefault ? DEFAULT_THRESHOLD : 0, ...conditions.map((each) => thresholdIn(each, names)));
  return {
    floor: threshold * (1 - 2 * TIE),
    enough: conditions.every((each) => isThreshold(each, names)) ? threshold * (1 + 2 * TIE) : Infinity,
    isDefault,
    probes: cutoffs.flatMap((cutoff, at) => [((cutoffs[at - 1] ?? 0) + cutoff) / 2, cutoff]),
    holds: names.compiler.program.build(OF_MATCH, `return ${tests.join(' && ')};`),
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

function isThreshold(condition: Expression, names: MatchNames): boolean {
  return thresholdIn(condition, names) > 0 && (isCall(condition, '>') || isCall(condition, '>='));
}

/** The least confidence that the condition can let through, as far as its form shows. */
function thresholdIn(condition: Expression, names: MatchNames): number {
  if (condition.kind !== 'call') return 0;
  const { name, operands } = condition;
  const isAbove = ['>', '>=', '=', 'BETWEEN'].includes(name);
  if (!isAbove && name !== '<' && name !== '<=') return 0;
  const [more, less] = isAbove ? operands : operands.toReversed();
  return names.isConfidence(more) && less.kind === 'literal' && typeof less.value === 'number' ? less.value : 0;
}
