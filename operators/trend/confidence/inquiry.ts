/** What a query asks beyond the sketch: its CONF, its quantiles and its lines. */
import { errorAt } from '../../../protocol/errors.ts';
import { fold } from '../../../protocol/formats/values/rows.ts';
import { isCall, nameOf, textOf, walk, type Call, type Expression } from '../../../protocol/language/tree.ts';
import { orderedBy, type TrendSyntax } from '../syntax.ts';
import { BELIEFS } from './beliefs.ts';

/** What differs from world to world. */
export type Quantity = 'slope' | 'intercept';

export interface Question {
  readonly call: Call;
  readonly subject: Quantity | 'underlying_slope' | 'forecast';
  /** The subject as it is written. */
  readonly expression: Expression;
  readonly threshold: Expression;
  /** 1 for above, and -1 for below. */
  readonly sign: number;
  readonly orEqual: boolean;
  /** What the conditions compare the confidence with. */
  readonly cutoffs: readonly Expression[];
  /** Whether the confidence is ordered by, or shown without its bounds. It then has to be near the truth. */
  readonly standsAlone: boolean;
  readonly wantsUnderlying: 'never' | 'if shown' | 'always';
}

export interface Inquiry {
  readonly question: Question | undefined;
  readonly quantiles: readonly { readonly call: Call; readonly quantity: Quantity; readonly share: number }[];
  readonly wantsLines: boolean;
}

const ORDERS = ['>', '>=', '<', '<='];

const isNamed = (expression: Expression, ...names: string[]): boolean =>
  expression.kind === 'reference' && names.includes(fold(nameOf(expression)));
const inside = (expressions: readonly (Expression | undefined)[]): Expression[] =>
  expressions.flatMap((expression) => (expression ? [...walk(expression)] : []));
const isConfidence = (expression: Expression): boolean =>
  isCall(expression, 'CONF') || isNamed(expression, 'confidence');

/** Fails with a caret under the expression, if one was found. */
function refuse(found: Expression | undefined, problem: string, fix: string): void {
  if (found) throw errorAt(found.place, problem, fix);
}

/** Undefined if the sketch is all that is asked for. */
export function inquiryOf(syntax: TrendSyntax): Inquiry | undefined {
  const tested = inside([syntax.having, syntax.alert?.until]);
  const ordered = inside(syntax.order.map(({ expression }) => orderedBy(expression, syntax)));
  const returned = syntax.returns && inside(syntax.returns.map(({ expression }) => expression));
  const shown = [...new Set([...ordered, ...(returned ?? [])])];
  const isLines = (each: Expression): boolean =>
    isNamed(each, 'lines') && !syntax.grouping.dimensions.some(({ name }) => fold(name) === 'lines');

  const early = tested.find((each) => isLines(each) || isCall(each, 'QUANTILE'));
  const instead = 'Test with CONF: QUANTILE(slope, 0.05) > 0 is CONF(slope > 0) > 0.95.';
  refuse(early, 'This is worked out only for the cells that are shown', instead);
  const calls = [...tested, ...shown].filter((each) => isCall(each, 'CONF'));
  const spelling = (call: Call): string => textOf(call).replaceAll(/\s/g, '').toLowerCase();
  const second = calls.find((call) => spelling(call) !== spelling(calls[0]));
  refuse(second, 'A TREND query can have only one CONF', 'Ask the other in a query of its own.');

  const isUnderlying = (each: Expression): boolean => isNamed(each, 'underlying_confidence');
  const showsBounds = !returned || returned.some((each) => isNamed(each, 'low', 'high'));
  const showsUnderlying = !returned || shown.some(isUnderlying);
  const question: Question | undefined = calls.at(0) && {
    ...comparisonOf(calls[0]),
    cutoffs: cutoffsOf(tested),
    standsAlone: !tested.some(isConfidence) || ordered.some(isConfidence) || (!showsBounds && shown.some(isConfidence)),
    wantsUnderlying: tested.some(isUnderlying) ? 'always' : showsUnderlying ? 'if shown' : 'never',
  };
  const quantiles = shown.filter((each) => isCall(each, 'QUANTILE')).map(quantileFrom);
  const wantsLines = shown.some(isLines);
  if (!question && quantiles.length === 0 && !wantsLines) return undefined;
  refuse(
    tested.find((each) => isNamed(each, 'method')),
    'With CONF, QUANTILE or lines, the method is known only for the cells that are shown',
    'Return it, and choose among the answers. For a dimension of that name, write cell.method.',
  );
  return { question, quantiles, wantsLines };
}

function subjectOf(expression: Expression): Question['subject'] | undefined {
  if (isCall(expression, 'FORECAST')) return 'forecast';
  return (['slope', 'intercept', 'underlying_slope'] as const).find((name) => isNamed(expression, name));
}

function comparisonOf(call: Call): Omit<Question, 'cutoffs' | 'standsAlone' | 'wantsUnderlying'> {
  const [test] = call.operands;
  if (call.operands.length !== 1 || test.kind !== 'call' || !ORDERS.includes(test.name))
    throw errorAt(call.place, 'CONF takes one comparison', 'Use >, >=, < or <=, as in CONF(slope > 0).');
  const isFlipped = !subjectOf(test.operands[0]);
  const [expression, threshold] = isFlipped ? test.operands.toReversed() : test.operands;
  const subject = subjectOf(expression);
  if (!subject) {
    const fix = 'Put one of them alone on one side, as in CONF(slope > 0).';
    throw errorAt(test.place, 'CONF asks about slope, intercept, underlying_slope or FORECAST(…)', fix);
  }
  const isUncertain = (each: Expression) => subjectOf(each) || isConfidence(each) || isNamed(each, ...BELIEFS);
  refuse(inside([threshold]).find(isUncertain), 'The other side of CONF has to be certain', 'Compare with a number.');
  const sign = test.name.startsWith('>') === isFlipped ? -1 : 1;
  return { call, subject, expression, threshold, sign, orEqual: test.name.endsWith('=') };
}

/** Bounds can settle a condition only if it is known at which confidences its truth may change. */
function cutoffsOf(tested: readonly Expression[]): Expression[] {
  const comparisons = tested.flatMap((each) =>
    each.kind === 'call' && [...ORDERS, 'BETWEEN', '=', '<>', 'IS NULL'].includes(each.name) ? [each.operands] : [],
  );
  const stray = tested.find((each) => isConfidence(each) && !comparisons.some((sides) => sides.includes(each)));
  refuse(stray, 'The confidence has to be compared as it is', 'Write, for instance, CONF(slope > 0) > 0.9.');
  const bound = tested.find((each) => isNamed(each, 'low', 'high', 'undecided'));
  if (bound) {
    const fix = 'Compare CONF itself. The precision option narrows low and high.';
    throw errorAt(bound.place, `${textOf(bound)} depends on the condition, so it cannot be part of it`, fix);
  }
  const cutoffs = comparisons
    .filter((sides) => sides.some(isConfidence))
    .flatMap((sides) => sides.filter((side) => !isConfidence(side)));
  const percent = cutoffs.find((each) => each.kind === 'literal' && Number(each.value) > 1);
  refuse(percent, 'A confidence is between 0 and 1', 'For 90%, write 0.9.');
  return cutoffs;
}

function quantileFrom(call: Call): Inquiry['quantiles'][number] {
  const [of, share] = call.operands;
  const quantity = call.operands.length === 2 ? subjectOf(of) : undefined;
  if (quantity !== 'slope' && quantity !== 'intercept') {
    const fix = 'Write, for instance, QUANTILE(slope, 0.05).';
    throw errorAt(call.place, 'QUANTILE takes slope or intercept, and a share', fix);
  }
  if (share.kind !== 'literal' || typeof share.value !== 'number' || !(share.value > 0 && share.value < 1))
    throw errorAt(share.place, 'The share is a number between 0 and 1', 'For 5%, write 0.05.');
  return { call, quantity, share: share.value };
}
