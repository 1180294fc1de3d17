/** From what a query asks to what its judge has to know. */
import { errorAt } from '../../../protocol/errors.ts';
import { isCall, textOf, type Expression } from '../../../protocol/language/tree.ts';
import type { Fields, OfCell } from '../fields.ts';
import type { Series } from '../series.ts';
import type { TrendSyntax } from '../syntax.ts';
import type { Windows } from '../windows.ts';
import type { Inquiry } from './inquiry.ts';

/** For a number that is used without its bounds. */
const DEFAULT_PRECISION = 0.001;

export interface Trial {
  readonly inquiry: Inquiry;
  readonly windows: Windows;
  /** The length of PER. */
  readonly per: number;
  readonly threshold: OfCell<number>;
  readonly cutoffs: readonly OfCell<number>[];
  /** How many steps of x a forecast looks ahead. */
  readonly ahead: number;
  /** Whether every row is there, with normal noise or none. The sketch then says all that there is to say. */
  readonly isNormal: boolean;
  readonly hasNoise: boolean;
  readonly usesConvolution: boolean;
  readonly precision: number;
  readonly quantilePrecision: number;
  /** Whether the rows of every cell that is shown are looked at, and whether those of any are. */
  readonly describesRows: boolean;
  readonly needsRows: boolean;
}

export function trialOf(inquiry: Inquiry, { usesConvolution }: TrendSyntax, series: Series, fields: Fields): Trial {
  const { scope, measure, windows, per } = series;
  const { question, quantiles, wantsLines } = inquiry;
  const isNormal = !scope.probability && !scope.hasAlternatives && !measure.halfWidth;
  const isOfWorlds = question?.subject === 'slope' || question?.subject === 'intercept';
  if (isOfWorlds && isNormal && !measure.variance) {
    throw errorAt(
      question.call.place,
      'These rows have no probabilities and no ±, so this confidence could only be 0 or 1',
      `Test ${textOf(question.call.operands[0])} itself, or ask whether the trend is more than scatter: CONF(underlying_slope > 0).`,
    );
  }
  if (quantiles.length > 0 && isNormal && !measure.variance) {
    const [{ call, quantity }] = quantiles;
    const problem = `These rows have no probabilities and no ±, so every quantile is the ${quantity} itself`;
    const fix = 'For what the scatter leaves open, return scatter_sd, or ask CONF(underlying_slope > 0).';
    scope.refuse(errorAt(call.place, problem, fix));
  }
  const numberOf = (expression: Expression): OfCell<number> => fields.build(fields.compiler.as('number', expression));
  const { precision } = scope.settings;
  const describesRows = wantsLines || (quantiles.length > 0 && !isNormal);
  return {
    inquiry,
    windows,
    per,
    threshold: question ? numberOf(question.threshold) : () => NaN,
    cutoffs: question?.cutoffs.map(numberOf) ?? [],
    ahead: question && isCall(question.expression, 'FORECAST') ? fields.stepsAhead(question.expression) : 0,
    isNormal,
    hasNoise: (measure.variance ?? measure.halfWidth) !== undefined,
    usesConvolution,
    precision: precision ?? (usesConvolution || question?.standsAlone ? DEFAULT_PRECISION : 1),
    quantilePrecision: precision ?? DEFAULT_PRECISION,
    describesRows,
    needsRows: describesRows || (isOfWorlds && !isNormal),
  };
}
