/** From what a query asks to the judge that answers it. */
import { errorAt } from '../../../protocol/errors.ts';
import { isCall, textOf, type Expression } from '../../../protocol/syntax/tree.ts';
import type { Measure, Scope } from '../../front/scope.ts';
import type { Fields, OfCell } from '../fields.ts';
import type { TrendSyntax } from '../syntax.ts';
import type { Windows } from '../windows.ts';
import { Condition } from './condition.ts';
import type { Inquiry } from './inquiry.ts';
import { Judge } from './judge.ts';

export function judgeOf(
  inquiry: Inquiry,
  syntax: TrendSyntax,
  scope: Scope,
  measure: Measure,
  fields: Fields,
  windows: Windows,
): Judge {
  const { question } = inquiry;
  const isNormal = !scope.probability && !scope.hasAlternatives && !measure.halfWidth;
  if (isNormal && !measure.variance && (question?.subject === 'slope' || question?.subject === 'intercept')) {
    const test = textOf(question.call.operands[0]);
    throw errorAt(
      question.call.place,
      'These rows have no probabilities and no ±, so this confidence could only be 0 or 1',
      `Test ${test} itself, or ask whether the trend is more than scatter: CONF(underlying_slope > 0).`,
    );
  }
  const numberOf = (expression: Expression): OfCell<number> => fields.build(fields.compiler.as('number', expression));
  const holds = fields.build<boolean>(syntax.having ? fields.compiler.test(syntax.having) : 'true');
  return new Judge({
    inquiry,
    windows,
    per: scope.requireTimeline().lengthOf(syntax.per),
    condition: new Condition(holds, question?.cutoffs.map(numberOf) ?? []),
    threshold: question ? numberOf(question.threshold) : () => NaN,
    ahead: question && isCall(question.expression, 'FORECAST') ? fields.stepsAhead(question.expression) : 0,
    isNormal,
    hasNoise: (measure.variance ?? measure.halfWidth) !== undefined,
    usesConvolution: syntax.usesConvolution,
    precision: scope.settings.precision,
  });
}
