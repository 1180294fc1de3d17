/** Paths with `*`, `+` or `?`, by a search from each start. */
import type { PatternOf, Slot } from '../../protocol/language/sparql/algebra.ts';
import type { TermDictionary } from './dictionary.ts';
import type { Graph } from './graph.ts';
import { isAlwaysBound } from './join.ts';
import { match } from './scan.ts';
import { checkSize, columnOf, type Solutions } from './solutions.ts';

type Links = Map<number, number[]>;

function linksOf(from: Int32Array, to: Int32Array): Links {
  const links: Links = new Map();
  from.forEach((id, row) => links.get(id)?.push(to[row]) ?? links.set(id, [to[row]]));
  return links;
}

export class Closure {
  readonly #pattern: PatternOf<'closure'>;
  readonly #graph: Graph;
  readonly #dictionary: TermDictionary;
  readonly #ends: readonly Int32Array[];
  /** Forwards and backwards. */
  readonly #links: Links[] = [];

  /** `steps` are the solutions of the pattern's step. */
  constructor(pattern: PatternOf<'closure'>, steps: Solutions, graph: Graph, dictionary: TermDictionary) {
    this.#pattern = pattern;
    this.#graph = graph;
    this.#dictionary = dictionary;
    this.#ends = [columnOf(steps, pattern.from), columnOf(steps, pattern.to)];
  }

  /** It searches from an end that is a constant or that `left` binds, and only failing that from every node. */
  solve(left: Solutions): Solutions {
    const { subject, object, mayStay, repeats } = this.#pattern;
    const known = [subject, object].map((slot) => this.#valuesOf(slot, left));
    const side = known[1] && known[1].length < (known[0]?.length ?? Infinity) ? 1 : 0;
    const links = (this.#links[side] ??= linksOf(this.#ends[side], this.#ends[1 - side]));
    // With a variable at both ends, a path of no steps has to be at a node of the graph.
    const hasConstant = typeof subject === 'string' || typeof object === 'string';

    const found: number[][] = [[], []];
    for (const start of known[side] ?? (mayStay ? this.#graph.nodes : links.keys())) {
      const reached = new Set(mayStay && (hasConstant || this.#graph.nodes.has(start)) ? [start] : []);
      for (const next of links.get(start) ?? []) reached.add(next);
      for (const node of reached) {
        if (repeats) for (const next of links.get(node) ?? []) reached.add(next);
        found[side].push(start);
        checkSize(found[1 - side].push(node));
      }
    }
    return match(
      [subject, object],
      found.map((ids) => new Int32Array(ids)),
      this.#dictionary,
    );
  }

  #valuesOf(slot: Slot, left: Solutions): number[] | undefined {
    if (typeof slot === 'string') return [this.#dictionary.ofKey(slot)];
    const ids = typeof slot === 'number' ? left.columns.get(slot) : undefined;
    return ids && isAlwaysBound(ids) ? [...new Set(ids)] : undefined;
  }
}
