/** A line through readings that may not be there. Its worlds are listed if they are few, and otherwise it is estimated. */
import { atomsOfLength, sliceAtoms, sortAtoms, type Atoms } from '../../shared/probability/atoms.ts';
import { exactly, type Bracket, type Method } from '../../shared/probability/bracket.ts';
import { massAbove } from '../../shared/probability/listing.ts';
import { quantileOfAtoms } from '../../shared/probability/quantile.ts';
import { normalFrom, seededRandom } from '../../shared/probability/random.ts';
import { FEW_WORLDS } from '../../shared/probability/sum.ts';
import { Worlds, fitting } from '../worlds.ts';
import type { Line } from './beliefs.ts';
import { edgeFor, sizeOf, type Cell, type CellData } from './cell.ts';
import { influentialWorlds } from './influence.ts';
import type { Quantity } from './inquiry.ts';
import { MOST_LINES, atomsFromLines, mergedLines } from './line-distribution.ts';
import { axesOf } from './line-grid.ts';
import { hasNoise } from './linear-cell.ts';

/** In a cell that expects no more readings than this, every one is influential. */
const SMALL_COUNT = 32;
/** The standard error of a confidence is then at most 0.0056. */
const SAMPLES = 8192;
/** A first look at fewer samples dismisses the cells that are five standard errors from being shown. */
const [GLANCE, GLANCE_ERROR] = [256, 0.16];

/** Four lines that stand for a world's noise, and have its five numbers. */
const CORNERS = [-1, 1].flatMap((u) => [-1, 1].map((v) => [u, v]));

/** x is (time − `origin`) / `unit` + 1. */
export function doubtfulCell(data: CellData, origin: number, unit: number): Cell {
  const { rows, sketch } = data;
  const isSmall = sketch.count <= SMALL_COUNT + 1e-6;
  /** Absent if they are too many to list, and the cell too large to sample. */
  const all = isSmall || 2 ** sketch.doubters <= MOST_LINES ? new Worlds(rows) : undefined;
  let estimated = isSmall ? all : undefined;

  /** All the worlds if there are at most so many, and otherwise those to estimate from. */
  function worldsUpTo(most: number): { worlds: Worlds; isWhole: boolean; method: Method } {
    // A world's noise is taken for normal.
    const hasUniform = rows.halfWidths?.some((halfWidth) => halfWidth > 0);
    if (all && all.count <= most) return { worlds: all, isWhole: true, method: hasUniform ? 'estimated' : 'exact' };
    return { worlds: (estimated ??= influentialWorlds(data)), isWhole: false, method: 'estimated' };
  }

  /** An atom's x is a world's quantity, and its y the variance of the noise on it. `size` is that of what was added up. */
  function valuesOf(worlds: Worlds, samples: number, quantity: Quantity, sign: number): { atoms: Atoms; size: number } {
    const atoms = atomsOfLength(Math.min(worlds.count, samples));
    let [count, size] = [0, 0];
    const visit = fitting(origin, unit, (line, weight) => {
      atoms.xs[count] = sign * line[quantity];
      atoms.ys[count] = line.varianceOf(quantity);
      atoms.probabilities[count++] = weight;
      size += weight * sizeOf(quantity, line);
    });
    if (worlds.count <= samples) worlds.list(visit);
    else worlds.sample(samples, visit);
    return { atoms: sliceAtoms(atoms, 0, count), size };
  }

  return {
    /** The worlds that have no line count against it. */
    chance(comparison, { isRuledOut }) {
      const { quantity, sign, threshold } = comparison;
      const { worlds, method } = worldsUpTo(FEW_WORLDS);
      const over = (samples: number): Bracket => {
        const { atoms, size } = valuesOf(worlds, samples, quantity, sign);
        return exactly(massAbove(atoms, edgeFor(comparison, size), sign * threshold), method);
      };
      if (method === 'exact' || worlds.count <= GLANCE) return over(SAMPLES);
      const glance = over(GLANCE);
      const [low, high] = [Math.max(0, glance.low - GLANCE_ERROR), Math.min(1, glance.high + GLANCE_ERROR)];
      return isRuledOut?.({ ...glance, low, high }) ? glance : over(SAMPLES);
    },

    /** Among the worlds that have a line. */
    quantile(quantity, share) {
      const { worlds, method } = worldsUpTo(FEW_WORLDS);
      const atoms = sortAtoms(valuesOf(worlds, SAMPLES, quantity, 1).atoms, [0, 0]);
      const total = atoms.probabilities.reduce((sum, probability) => sum + probability, 0);
      const probabilities = atoms.probabilities.map((probability) => probability / total);
      return { value: total > 0 ? quantileOfAtoms({ ...atoms, probabilities }, share) : NaN, method };
    },

    /** Their probabilities leave out the worlds that have no line. */
    lines() {
      const isNoisy = hasNoise(rows);
      const corners = isNoisy ? CORNERS : [[0, 0]];
      const { worlds, isWhole } = worldsUpTo(MOST_LINES / corners.length);
      const random = seededRandom(1);
      const lines: Line[] = [];
      const visit = fitting(origin, unit, (line, weight) => {
        const { width, lean, height } = axesOf(line);
        const points = isWhole ? corners : [[normalFrom(random), normalFrom(random)]];
        const probability = weight / points.length;
        for (const [u, v] of points)
          lines.push({ slope: line.slope + width * u, intercept: line.intercept + lean * u + height * v, probability });
      });
      if (isWhole) worlds.list(visit);
      else worlds.sample(SAMPLES, visit);
      return { value: mergedLines(atomsFromLines(lines)), method: !isWhole ? 'estimated' : isNoisy ? 'grid' : 'exact' };
    },
  };
}
