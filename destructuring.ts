/**
 * For the bundles. V8 runs `const [a, b] = [x, y]` through an array and its iterator. In a hot loop that makes garbage, and
 * takes the optimizer several times as long to compile as the `const a = x, b = y` that this writes in its place.
 */
import { parseAst } from 'rolldown/parseAst';

type Node = { readonly type: string; readonly start: number; readonly end: number; readonly [field: string]: unknown };

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === 'string';

/** The targets with their values, if each is a plain name or field and has a value of its own. */
function pairsOf(pattern: unknown, values: unknown): [Node, Node][] | undefined {
  if (!isNode(pattern) || !isNode(values) || pattern.type !== 'ArrayPattern' || values.type !== 'ArrayExpression')
    return undefined;
  const [left, right] = [pattern.elements, values.elements] as (Node | null)[][];
  const arePlain = left.every((target) => target?.type === 'Identifier' || target?.type === 'MemberExpression');
  if (!arePlain || left.length !== right.length || right.some((value) => !value || value.type === 'SpreadElement'))
    return undefined;
  return left.map((target, at) => [target, right[at]] as [Node, Node]);
}

export function withoutArrayPatterns(code: string): string {
  const print = (node: Node): string => {
    const { expression } = node;
    const declared = node.type === 'VariableDeclarator' ? pairsOf(node.id, node.init) : undefined;
    if (declared) return declared.map(([target, value]) => `${print(target)} = (${print(value)})`).join(', ');
    const isAssignment = node.type === 'ExpressionStatement' && isNode(expression) && expression.operator === '=';
    const assigned = isAssignment ? pairsOf(expression.left, expression.right) : undefined;
    if (assigned) {
      const values = assigned.map(([, value], at) => `$$${at} = (${print(value)})`);
      return `{ const ${values.join(', ')}; ${assigned.map(([target], at) => `${print(target)} = $$${at};`).join(' ')} }`;
    }
    let [text, at] = ['', node.start];
    for (const child of Object.values(node)
      .flat()
      .filter(isNode)
      .toSorted((a, b) => a.start - b.start || b.end - a.end)) {
      // A shorthand field is two nodes in one place.
      if (child.start < at) continue;
      text += code.slice(at, child.start) + print(child);
      at = child.end;
    }
    return text + code.slice(at, node.end);
  };
  return print({ ...parseAst(code), start: 0, end: code.length });
}
