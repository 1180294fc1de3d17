/** The order in which variable elimination sums nodes out. It decides the cost, not the answer. */
import type { Network } from './network.ts';

/** The nodes themselves and all above them. No other node bears on a question about these. */
export function withAncestors({ nodes }: Network, starts: readonly number[]): number[] {
  const found = new Set(starts);
  for (const node of found) for (const parent of nodes[node].parents) found.add(parent);
  return [...found];
}

/** Work on constants is done once, not at each call, so it counts for this much. */
const CONSTANT_DISCOUNT = 1 / 8;

/**
 * Greedy: next comes the node whose table is smallest. The plan's `size` is the cells in all the tables that it forms,
 * and its `width` is the nodes in the largest of them. It gives up as soon as the size passes `limit`.
 */
export function planElimination(network: Network, target: number, observed: readonly number[], limit: number) {
  const { nodes } = network;
  // A node counts among its own neighbours.
  const neighbours = new Map(withAncestors(network, [target, ...observed]).map((node) => [node, new Set<number>()]));
  const link = (clique: readonly number[]): void => {
    for (const node of clique) for (const other of clique) neighbours.get(node)?.add(other);
  };
  for (const node of neighbours.keys()) link([node, ...nodes[node].parents]);

  const varying = new Set(observed);
  const sizeAround = (node: number): number => {
    let size = 1;
    for (const other of neighbours.get(node) ?? []) if ((size *= nodes[other].states.length) > limit ** 2) break;
    return size;
  };
  const costOf = (node: number): number => sizeAround(node) * (varying.has(node) ? 1 : CONSTANT_DISCOUNT);
  const costs = new Map([...neighbours.keys()].map((node) => [node, costOf(node)]));
  costs.delete(target);

  const plan = { order: [] as number[], size: 0, width: 0 };
  while (costs.size > 0 && plan.size <= limit) {
    let [next, least] = [-1, Infinity];
    for (const [node, cost] of costs) if (cost < least) [next, least] = [node, cost];
    const others = [...(neighbours.get(next) ?? [])].filter((node) => node !== next);
    plan.order.push(next);
    plan.size += sizeAround(next);
    plan.width = Math.max(plan.width, others.length + 1);
    costs.delete(next);
    if (plan.size <= limit) link(others);
    for (const node of others) {
      neighbours.get(node)?.delete(next);
      if (varying.has(next)) varying.add(node);
      if (costs.has(node)) costs.set(node, costOf(node));
    }
  }
  return plan;
}
