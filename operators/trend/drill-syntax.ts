import { UsageError, didYouMean, errorAt, quoted } from '../../protocol/errors.ts';
import { Parser } from '../../protocol/language/parser.ts';
import { conjuncts, isCall, nameOf, walk, type Expression } from '../../protocol/language/tree.ts';
import type { DrillRequest } from '../operator.ts';
import type { Fields } from './fields.ts';
import type { TrendSyntax } from './syntax.ts';

const PARTS = ['by', 'where', 'having'];

/**
 * `query` is the query that a drill amounts to, but for `where`. `tested` are the dimensions that `where` names, and
 * `pinned` those of them that it leaves one value. Dimensions are given by their places in the original query's BY.
 */
export function parseDrill(request: DrillRequest, original: TrendSyntax, fields: Fields) {
  const stray = Object.keys(request).find((name) => !PARTS.includes(name));
  if (stray) throw new UsageError(`A drill has no ${stray}. ${didYouMean(stray, PARTS)}It takes by, where and having.`);
  const { dimensions } = original.grouping;
  const names = dimensions.map(({ name }) => name);
  const known = `A drill can use only the dimensions in the query's BY: ${names.join(', ') || 'there are none'}.`;

  const named = [request.by ?? []].flat().map((name) => {
    const at = fields.dimensionOf(`cell.${name}`);
    if (at < 0) throw new UsageError(`There is no dimension ${quoted(name)}. ${didYouMean(`${name}`, names)}${known}`);
    return at;
  });
  const by = [...new Set(named)];
  const where = conditionFrom(request.where);
  const placeOf = (expression: Expression): number[] => {
    if (expression.kind !== 'reference' && !isCall(expression, 'CONF') && !isCall(expression, 'FORECAST')) return [];
    const at = expression.kind === 'reference' ? fields.dimensionOf(nameOf(expression)) : -1;
    if (at < 0)
      throw errorAt(expression.place, 'This is no dimension', `${known} A condition on the line goes in having.`);
    return [at];
  };
  const tested = where ? [...walk(where)].flatMap(placeOf) : [];
  const pinned = (where ? conjuncts(where) : []).flatMap((each) =>
    isCall(each, '=') && each.operands.some(isOneValue) ? each.operands.flatMap(placeOf) : [],
  );

  const query: TrendSyntax = {
    ...original,
    grouping: { kind: 'plain', dimensions: by.map((at) => dimensions[at]) },
    having: conditionFrom(request.having),
    usesConvolution: false,
    alert: undefined,
    order: [],
    limit: undefined,
    returns: undefined,
  };
  return { query, by, where, tested, pinned };
}

/** A number has many spellings, and '1' or 'true' is also equal to a value of JSON that is no text. */
function isOneValue(side: Expression): boolean {
  if (side.kind !== 'literal' || typeof side.value !== 'string') return false;
  return ![`${Number(side.value)}`, 'true', 'false'].includes(side.value);
}

function conditionFrom(text: unknown): Expression | undefined {
  if (text === undefined) return undefined;
  if (typeof text !== 'string') throw new UsageError(`A drill's where and having are text, such as "region = 'US'".`);
  const parser = new Parser(text);
  const condition = parser.expression();
  if (parser.peek().kind !== 'end') throw parser.expected('the end of the condition');
  return condition;
}
