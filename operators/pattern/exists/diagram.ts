/**
 * A reduced, ordered decision diagram over objects. Each node stands for a set of worlds, and equal sets are one node.
 * Past its budget it keeps only bounds on a set's probability, so that an answer is never wrong, only less sharp.
 */

/** A probability lies between these. It is exact where they are equal. */
export interface Bounds {
  readonly low: number;
  readonly high: number;
}

export interface Worlds extends Bounds {
  readonly id: number;
  /** The first object that it depends on. */
  readonly object: number;
  /** One for each choice of that object. Absent if only the bounds are known. */
  readonly branches?: readonly Worlds[] | undefined;
}

export const NO_WORLDS: Worlds = { id: 0, object: Infinity, low: 0, high: 0, branches: [] };
export const ALL_WORLDS: Worlds = { id: 1, object: Infinity, low: 1, high: 1, branches: [] };

export const someWorlds = (low: number, high: number): Worlds => ({ id: -1, object: Infinity, low, high });

/** A union calls itself once for each object, and the stack has an end. */
const MAX_DEPTH = 1500;

export class Diagram {
  /** For each object, the probability of each of its choices. */
  readonly #choices: readonly (readonly number[])[];
  readonly #nodes = new Map<string, Worlds>();
  readonly #unions = new Map<number, Worlds>();
  /** How many more unions it may work out. */
  budget: number;

  constructor(choices: readonly (readonly number[])[], budget: number) {
    this.#choices = choices;
    this.budget = budget;
  }

  /** The branches depend only on later objects. */
  decide(object: number, branches: readonly Worlds[]): Worlds {
    if (branches.every((branch) => branch === branches[0])) return branches[0];
    const name = branches.every((branch) => branch.branches) && `${object} ${branches.map(({ id }) => id).join()}`;
    const known = name && this.#nodes.get(name);
    if (known) return known;
    let [low, high] = [0, 0];
    this.#choices[object].forEach((chance, choice) => {
      low += chance * branches[choice].low;
      high += chance * branches[choice].high;
    });
    [low, high] = [Math.min(1, low), Math.min(1, high)];
    if (!name) return someWorlds(low, high);
    const node = { id: this.#nodes.size + 2, object, low, high, branches };
    this.#nodes.set(name, node);
    return node;
  }

  union(a: Worlds, b: Worlds, depth = 0): Worlds {
    if (a === b || a === ALL_WORLDS || b === NO_WORLDS) return a;
    if (b === ALL_WORLDS || a === NO_WORLDS) return b;
    const isKnown = a.branches && b.branches;
    const name = Math.min(a.id, b.id) * 2 ** 26 + Math.max(a.id, b.id);
    const known = isKnown && this.#unions.get(name);
    if (known) return known;
    if (!isKnown || depth > MAX_DEPTH || --this.budget < 0)
      return someWorlds(Math.max(a.low, b.low), Math.min(1, a.high + b.high));

    const object = Math.min(a.object, b.object);
    const branchOf = (worlds: Worlds, choice: number): Worlds =>
      worlds.object === object ? (worlds.branches as Worlds[])[choice] : worlds;
    const branches = [];
    for (let choice = 0; choice < this.#choices[object].length; choice++)
      branches.push(this.union(branchOf(a, choice), branchOf(b, choice), depth + 1));
    const union = this.decide(object, branches);
    this.#unions.set(name, union);
    return union;
  }
}
