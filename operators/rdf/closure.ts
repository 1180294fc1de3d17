/** Paths with `*`, `+` or `?`, by a search from each start. */
import { variablesOf, type PatternOf, type Slot } from '../../protocol/language/sparql/algebra.ts';
import type { TermDictionary } from './dictionary.ts';
import type { Graph } from './graph.ts';
import { isAlwaysBound, type Factor } from './join.ts';
import { match } from './scan.ts';
import { checkSize, columnOf, type Solutions } from './solutions.ts';

type Links = Map<number, number[]>;

function linksOf(from: Int32Array, to: Int32Array): Links {
  const links: Links = new Map();
  from.forEach((id, row) => links.get(id)?.push(to[row]) ?? links.set(id, [to[row]]));
  return links;
}

/** `steps` are the solutions of the path's step. */
export function closureFactor(
  path: PatternOf<'closure'>,
  steps: Solutions,
  graph: Graph,
  dictionary: TermDictionary,
): Factor {
  const { subject, object, mayStay, repeats } = path;
  const ends = [columnOf(steps, path.from), columnOf(steps, path.to)];
  const linksBySide: Links[] = [];
  // With a variable at both ends, a path of no steps has to be at a node of the graph.
  const hasConstant = typeof subject === 'string' || typeof object === 'string';

  function valuesOf(slot: Slot, left: Solutions): number[] | undefined {
    if (typeof slot === 'string') return [dictionary.ofKey(slot)];
    const ids = typeof slot === 'number' ? left.columns.get(slot) : undefined;
    return ids && isAlwaysBound(ids) ? [...new Set(ids)] : undefined;
  }

  /** It searches from an end that is a constant or that `left` binds, and only failing that from every node. */
  function solve(left: Solutions): Solutions {
    const known = [valuesOf(subject, left), valuesOf(object, left)];
    const side = known[1] && known[1].length < (known[0]?.length ?? Infinity) ? 1 : 0;
    const links = (linksBySide[side] ??= linksOf(ends[side], ends[1 - side]));
    const found: number[][] = [[], []];
    for (const start of known[side] ?? (mayStay ? graph.nodes : links.keys())) {
      const reached = new Set(mayStay && (hasConstant || graph.nodes.has(start)) ? [start] : []);
      for (const next of links.get(start) ?? []) reached.add(next);
      for (const node of reached) {
        if (repeats) for (const next of links.get(node) ?? []) reached.add(next);
        found[side].push(start);
        checkSize(found[1 - side].push(node));
      }
    }
    return match([subject, object], [new Int32Array(found[0]), new Int32Array(found[1])], dictionary);
  }
  return { variables: variablesOf(path), size: Infinity, isLasting: true, solve };
}
