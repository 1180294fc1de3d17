import { errorAt } from '../../protocol/errors.ts';
import type { Grouping } from './syntax.ts';

const MAX_DIMENSIONS = 64;
const MAX_CUBE_DIMENSIONS = 10;

/** One way to group: the positions of the dimensions that it keeps. */
export interface Cuboid {
  readonly dimensions: readonly number[];
  /** The cuboid with one more dimension that this one is rolled up from. The finest has none. */
  readonly finer: number | undefined;
}

/** In the order of the answers: the coarsest first, and the finest last. */
export function cuboidsOf({ kind, dimensions }: Grouping): Cuboid[] {
  const most = kind === 'CUBE' ? MAX_CUBE_DIMENSIONS : MAX_DIMENSIONS;
  if (dimensions.length > most) {
    const problem = `${kind === 'CUBE' ? kind : 'BY'} takes at most ${most} dimensions`;
    throw errorAt(dimensions[most].expression.place, problem, 'Drop some, or use ROLLUP.');
  }
  const all = [...dimensions.keys()];
  const prefixes = (): number[][] => [...all.map((length) => all.slice(0, length)), all];
  const subsets = (): number[][] =>
    all.reduceRight<number[][]>((sets, at) => [...sets.map((set) => [at, ...set]), ...sets], [[]]);
  const sets =
    kind === 'plain' ? [all] : kind === 'ROLLUP' ? prefixes() : subsets().toSorted((a, b) => a.length - b.length);
  return sets.map((set) => {
    const finer = sets.findIndex((other) => other.length === set.length + 1 && set.every((at) => other.includes(at)));
    return { dimensions: set, finer: finer < 0 ? undefined : finer };
  });
}
