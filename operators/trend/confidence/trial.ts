/** From what a query asks to what its judge has to know. */
import { errorAt } from '../../../protocol/errors.ts';
import { isCall, textOf, type Expression } from '../../../protocol/language/tree.ts';
import type { Fields, OfCell } from '../fields.ts';
import type { Series } from '../series.ts';
import type { TrendSyntax } from '../syntax.ts';
import type { Comparison } from './cell.ts';
import type { Inquiry } from './inquiry.ts';

/** For a number that is used without its bounds. */
const DEFAULT_PRECISION = 0.001;

export type Trial = Readonly<ReturnType<typeof trialOf>>;

export function trialOf(inquiry: Inquiry, { usesConvolution }: TrendSyntax, series: Series, fields: Fields) {
  const { scope, measure, windows, per } = series;
  const { question, quantiles, wantsLines } = inquiry;
  const { subject, sign = 1, orEqual = false } = question ?? {};
  // If every row is there, with normal noise or none, the sketch says all that there is to say.
  const isNormal = !scope.probability && !scope.hasAlternatives && !measure.halfWidth;
  const isOfWorlds = subject === 'slope' || subject === 'intercept';
  if (question && isOfWorlds && isNormal && !measure.variance) {
    const problem = 'These rows have no probabilities and no ±, so this confidence could only be 0 or 1';
    const fix = `Test ${textOf(question.call.operands[0])} itself, or ask whether the trend is more than scatter: CONF(underlying_slope > 0).`;
    throw errorAt(question.call.place, problem, fix);
  }
  if (quantiles.length > 0 && isNormal && !measure.variance) {
    const [{ call, quantity }] = quantiles;
    const problem = `These rows have no probabilities and no ±, so every quantile is the ${quantity} itself`;
    const fix = 'For what the scatter leaves open, return scatter_sd, or ask CONF(underlying_slope > 0).';
    scope.refuse(errorAt(call.place, problem, fix));
  }
  const numberOf = (expression: Expression): OfCell<number> => fields.build(fields.compiler.as('number', expression));
  const { precision } = scope.settings;
  const quantity = subject === 'intercept' ? subject : 'slope';
  const threshold = question ? numberOf(question.threshold) : () => NaN;
  const comparisonOf: OfCell<Comparison> = (chunk, i) => ({ quantity, sign, orEqual, threshold: threshold(chunk, i) });
  const describesRows = wantsLines || (quantiles.length > 0 && !isNormal);
  return {
    inquiry,
    windows,
    per,
    comparisonOf,
    cutoffs: question?.cutoffs.map(numberOf) ?? [],
    /** How many steps of x a forecast looks ahead. */
    ahead: question && isCall(question.expression, 'FORECAST') ? fields.stepsAhead(question.expression) : 0,
    isNormal,
    hasNoise: (measure.variance ?? measure.halfWidth) !== undefined,
    usesConvolution,
    precision: precision ?? (usesConvolution || question?.standsAlone ? DEFAULT_PRECISION : 1),
    quantilePrecision: precision ?? DEFAULT_PRECISION,
    /** Whether the rows of every cell that is shown are looked at, and whether those of any are. */
    describesRows,
    needsRows: describesRows || (isOfWorlds && !isNormal),
  };
}
