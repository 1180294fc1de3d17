import { errorAt } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { parseClauses, parseExtent, parseNamedList } from '../../protocol/language/clauses.ts';
import type { Parser } from '../../protocol/language/parser.ts';
import { isCall, nameOf, textOf, walk, type Expression, type Named } from '../../protocol/language/tree.ts';

export interface Grouping {
  readonly kind: 'plain' | 'ROLLUP' | 'CUBE';
  readonly dimensions: readonly Named[];
}

export type TrendSyntax = Readonly<ReturnType<typeof parseTrend>>;
export type Ordering = TrendSyntax['order'][number];

export function parseTrend(parser: Parser) {
  const { measure, isTotal } = measureOf(parser.expression());
  parser.expect('PER', 'Say what the slope is per, as in PER 1 day. A name with spaces goes in "double quotes".');
  const per = parser.duration();
  const { place } = parser.peek();
  const keepsPartialTicks = parser.accept('PARTIAL');
  if (keepsPartialTicks && !isTotal)
    throw errorAt(place, 'Only SUM and COUNT have ticks that could be partial', 'Remove PARTIAL.');

  const clauses = parseClauses(parser, 'TREND', {
    BY: () => parseGrouping(parser),
    WHERE: () => parser.expression(),
    WITHIN: () => parseDuration(parser),
    USING: () => parser.oneOf(['SKETCH', 'CONVOLUTION']),
    HAVING: () => parser.expression(),
    EMIT() {
      parser.expect('EVERY', 'TREND answers at boundaries of time, as in EMIT EVERY 1 minute.');
      return { every: parseDuration(parser), alert: parseAlert(parser) };
    },
    'ORDER BY': () =>
      parser.list(() => ({
        expression: parser.expression(),
        isDescending: !parser.accept('ASC') && parser.accept('DESC'),
      })),
    LIMIT: () => parser.count(),
    RETURN: () => parseNamedList(parser),
  });
  const alert = clauses.EMIT?.alert;
  if (alert) checkAlert(alert, clauses.HAVING, clauses.LIMIT);
  return {
    measure,
    /** True for SUM and COUNT, whose line goes through the totals of ticks. */
    isTotal,
    per,
    keepsPartialTicks,
    grouping: clauses.BY ?? { kind: 'plain', dimensions: [] },
    where: clauses.WHERE,
    within: clauses.WITHIN,
    every: clauses.EMIT?.every,
    alert,
    usesConvolution: clauses.USING === 'CONVOLUTION',
    having: clauses.HAVING,
    order: clauses['ORDER BY'] ?? [],
    limit: clauses.LIMIT,
    returns: clauses.RETURN,
  };
}

/** In ORDER BY, a name that RETURN gives stands for its expression. */
export function orderedBy(expression: Expression, { returns }: TrendSyntax): Expression {
  const alias = returns?.find(({ name }) => expression.kind === 'reference' && fold(name) === fold(nameOf(expression)));
  return alias?.expression ?? expression;
}

function measureOf(expression: Expression): { measure: Expression; isTotal: boolean } {
  if (expression.kind !== 'call') return { measure: expression, isTotal: false };
  const { name, operands, place } = expression;
  if (name === 'AVG')
    throw errorAt(place, 'TREND has no AVG', `The line through the readings is TREND ${operands.map(textOf).join()}.`);
  if (name === 'SUM' && operands.length === 1) return { measure: operands[0], isTotal: true };
  if (name === 'COUNT' && operands[0]?.kind === 'star')
    return { measure: { kind: 'literal', value: 1, place }, isTotal: true };
  if (name === 'COUNT') throw errorAt(place, 'COUNT takes only *', 'Write COUNT(*), and choose the rows with WHERE.');
  const inner = operands.find((operand) => isCall(operand, 'SUM') || isCall(operand, 'COUNT'));
  if (inner)
    throw errorAt(place, 'SUM has to enclose the whole measure', 'Move the rest inside, as in SUM(x / 1000 ± 0.5).');
  return { measure: expression, isTotal: false };
}

function parseDuration(parser: Parser) {
  const extent = parseExtent(parser);
  if (extent.kind === 'events')
    throw errorAt(extent.place, 'TREND counts time, not events', 'Give a duration, such as 1 hour.');
  return extent;
}

type Alert = NonNullable<ReturnType<typeof parseAlert>>;

/** ON CHANGE [FOR `patience`] [UNTIL `until`]. */
function parseAlert(parser: Parser) {
  const { place } = parser.peek();
  if (!parser.accept('ON', 'CHANGE')) return undefined;
  const patience = parser.accept('FOR') ? parseDuration(parser) : undefined;
  return { place, patience, until: parser.accept('UNTIL') ? parser.expression() : undefined };
}

function checkAlert(alert: Alert, having: Expression | undefined, limit: number | undefined): void {
  if (!having) throw errorAt(alert.place, 'ON CHANGE needs a condition to fire on', 'Add one, as in HAVING slope > 0.');
  if (limit) throw errorAt(alert.place, 'LIMIT would lose changes of state', 'Remove it.');
  const state = [...walk(having), ...walk(alert.until ?? having)].find(
    (each) => each.kind === 'reference' && fold(nameOf(each)) === 'state',
  );
  const fix = 'For a dimension of that name, write cell.state.';
  if (state) throw errorAt(state.place, 'The state follows from this condition', fix);
}

function parseGrouping(parser: Parser): Grouping {
  const kind = (['ROLLUP', 'CUBE'] as const).find((keyword) => parser.sees(keyword, '('));
  if (!kind) return { kind: 'plain', dimensions: parseNamedList(parser) };
  parser.next();
  return { kind, dimensions: parser.parenthesized(() => parseNamedList(parser)) };
}
