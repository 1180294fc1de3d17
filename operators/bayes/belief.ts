/** `BELIEF(network, node, state, node₁, v₁, …)` in the row language. */
import { errorAt } from '../../protocol/errors.ts';
import type { Expression } from '../../protocol/language/tree.ts';
import { isNull } from '../expressions/code.ts';
import type { Form } from '../expressions/compiler.ts';
import { Inference } from './inference.ts';
import { networkNamed } from './networks.ts';

function nameIn(expression: Expression, what: string): string {
  if (expression.kind === 'literal' && expression.value !== null) return String(expression.value);
  throw errorAt(expression.place, `The ${what} must be written out, in 'single quotes'`);
}

export const BELIEF: Form = (call, compiler) => {
  compiler.expectOperands(call, 3, Infinity);
  const { program, reading } = compiler;
  const [net, target, state, ...pairs] = call.operands;
  const unpaired = pairs.length % 2 === 1 && pairs.at(-1);
  if (unpaired) throw errorAt(unpaired.place, 'This node has no evidence', 'After the state, give pairs: node, value.');
  const network = compiler.check(net, () => networkNamed(nameIn(net, 'network'), reading.networks));
  const [nodes, values] = [0, 1].map((side) => pairs.filter((_, at) => at % 2 === side));
  const [asked, ...observed] = [target, ...nodes].map(
    (node) => network.nodes[compiler.check(node, () => network.nodeNamed(nameIn(node, 'node')))].name,
  );
  const inference = compiler.check(call, () => new Inference(network, asked, observed));
  const wanted = compiler.check(state, () => inference.indexOf(nameIn(state, 'state')));

  const evidence = program.constant(values.map(() => 0));
  const nulls = values.map((value, at) => {
    // Text names a state, and a number or a condition is evidence that the node is true.
    const isNumber = inference.takesNumbers(at) && compiler.looseKind(value) !== 'text';
    const { type, js } = compiler.any(value, isNumber ? 'number' : 'text');
    if (type !== 'text' && type !== 'number' && type !== 'boolean')
      throw errorAt(value.place, 'Evidence is a number from 0 to 1, a condition, or the name of a state');
    if (value.kind === 'literal') compiler.check(value, () => inference.observe(at, value.value ?? NaN));
    return `(${evidence}[${at}] = ${js}, ${isNull(`${evidence}[${at}]`, type)})`;
  });
  const posterior = `${program.constant(inference)}.posterior(${evidence})`;
  return { type: 'number', js: `(${nulls.join(' || ') || 'false'} ? NaN : ${posterior}[${wanted}])` };
};
