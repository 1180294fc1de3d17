/** A line through readings that may not be there. Its worlds are listed if they are few, and otherwise it is estimated. */
import { atomsOfLength, sliceAtoms, sortAtoms, type Atoms } from '../../probability/atoms.ts';
import { exactly, widthOf, type Bracket, type Method } from '../../probability/bracket.ts';
import { FEW_WORLDS, edgeOf, type Goal } from '../../probability/ladder.ts';
import { massAbove } from '../../probability/listing.ts';
import { quantileOfAtoms } from '../../probability/quantile.ts';
import type { Rows } from '../kept.ts';
import { Sketch } from '../sketch.ts';
import { Worlds, type Visitor } from '../worlds.ts';
import type { Line } from './beliefs.ts';
import { sizeOf, type Cell, type Comparison, type Found } from './cell.ts';
import type { Quantity } from './inquiry.ts';
import { MOST_LINES, atomsFromLines, mergedLines } from './line-distribution.ts';
import { axesOf } from './line-grid.ts';
import { LinearCell, hasNoise } from './linear-cell.ts';

/** A cell that expects no more readings than this is too small to be linearised, and is sampled. */
const MOST_SAMPLED = 64;
/** The standard error of a confidence is then at most 0.0056. */
const SAMPLES = 8192;
/** A first look at fewer samples dismisses the cells that are not even near. */
const [GLANCE, GLANCE_ERROR] = [256, 0.16];
/** Linearising is no more accurate than this, so the ladder need not be. */
const LINEAR_PRECISION = 0.004;

export class DoubtfulCell implements Cell {
  readonly #rows: Rows;
  readonly #origin: number;
  readonly #unit: number;
  readonly #linear: LinearCell;
  /** Absent if they are too many to list, and the cell too large to sample. */
  readonly #worlds: Worlds | undefined;
  readonly #isSmall: boolean;

  /** x is (time − `origin`) / `unit` + 1. */
  constructor(rows: Rows, sketch: Sketch, xOf: (time: number) => number, origin: number, unit: number) {
    [this.#rows, this.#origin, this.#unit] = [rows, origin, unit];
    this.#linear = new LinearCell(rows, sketch, xOf, sketch);
    this.#isSmall = sketch.count <= MOST_SAMPLED + 1e-6;
    this.#worlds = this.#isSmall || 2 ** sketch.doubters <= MOST_LINES ? new Worlds(rows) : undefined;
  }

  /** The worlds that have no line count against it. */
  chance(comparison: Comparison, { isRuledOut }: Goal): Bracket {
    const { quantity, sign, threshold, orEqual } = comparison;
    const over = (samples: number): number => {
      const { atoms, size } = this.#valuesOf(quantity, sign, samples);
      return massAbove(atoms, edgeOf(sign * threshold, orEqual, size), sign * threshold);
    };
    if (this.#isListed(FEW_WORLDS)) return exactly(over(SAMPLES), this.#listedMethod);
    if (!this.#isSmall) {
      const isMet = (bracket: Bracket): boolean =>
        widthOf(bracket) <= LINEAR_PRECISION || (isRuledOut?.(bracket) ?? false);
      return exactly(this.#linear.chance(comparison, { isMet }).estimate, 'estimated');
    }
    const glance = exactly(over(GLANCE), 'estimated');
    const [low, high] = [Math.max(0, glance.low - GLANCE_ERROR), Math.min(1, glance.high + GLANCE_ERROR)];
    return isRuledOut?.({ ...glance, low, high }) ? glance : exactly(over(SAMPLES), 'estimated');
  }

  /** Among the worlds that have a line. */
  quantile(quantity: Quantity, share: number, precision: number): Found<number> {
    const isListed = this.#isListed(FEW_WORLDS);
    if (!isListed && !this.#isSmall)
      return { ...this.#linear.quantile(quantity, share, precision), method: 'estimated' };
    const atoms = sortAtoms(this.#valuesOf(quantity, 1, SAMPLES).atoms, [0, 0]);
    const total = atoms.probabilities.reduce((sum, probability) => sum + probability, 0);
    const value =
      total > 0 ? quantileOfAtoms({ ...atoms, probabilities: atoms.probabilities.map((p) => p / total) }, share) : NaN;
    return { value, method: isListed ? this.#listedMethod : 'estimated' };
  }

  /** Their probabilities leave out the worlds that have no line. */
  lines(): Found<Atoms> {
    const isNoisy = hasNoise(this.#rows);
    const most = isNoisy ? MOST_LINES / 4 : MOST_LINES;
    const isListed = this.#isListed(most);
    if (!isListed && !this.#isSmall) return { ...this.#linear.lines(), method: 'estimated' };
    const lines: Line[] = [];
    this.#visit(most, SAMPLES, (line, probability) => {
      const { slope, intercept } = line;
      const { width, lean, height } = axesOf(line);
      // Four lines stand for a world's noise, and have its five numbers.
      for (const [u, v] of isNoisy ? CORNERS : [[0, 0]]) {
        lines.push({
          slope: slope + width * u,
          intercept: intercept + lean * u + height * v,
          probability: probability / (isNoisy ? 4 : 1),
        });
      }
    });
    return { value: mergedLines(atomsFromLines(lines)), method: !isListed ? 'estimated' : isNoisy ? 'grid' : 'exact' };
  }

  /** Each world's noise is taken for normal. */
  get #listedMethod(): Method {
    return this.#rows.halfWidths?.some((halfWidth) => halfWidth > 0) ? 'estimated' : 'exact';
  }

  #isListed(most: number): boolean {
    return this.#worlds !== undefined && this.#worlds.count <= most;
  }

  /** An atom's x is a world's quantity, and its y the variance of the noise on it. `size` is that of what was added up. */
  #valuesOf(quantity: Quantity, sign: number, samples: number): { atoms: Atoms; size: number } {
    const atoms = atomsOfLength(this.#isListed(FEW_WORLDS) ? (this.#worlds as Worlds).count : samples);
    let [count, size] = [0, 0];
    this.#visit(FEW_WORLDS, samples, (line, weight) => {
      atoms.xs[count] = sign * line[quantity];
      atoms.ys[count] = line.varianceOf(quantity);
      atoms.probabilities[count++] = weight;
      size += weight * sizeOf(quantity, line);
    });
    return { atoms: sliceAtoms(atoms, 0, count), size };
  }

  #visit(mostListed: number, samples: number, visit: (line: Sketch, weight: number) => void): void {
    const line = new Sketch();
    const fit: Visitor = (moments, at, weight) => {
      if (line.fit(moments, at, this.#origin, this.#unit)) visit(line, weight);
    };
    if (this.#isListed(mostListed)) this.#worlds?.list(fit);
    else this.#worlds?.sample(samples, fit);
  }
}

const CORNERS = [
  [-1, -1],
  [-1, 1],
  [1, -1],
  [1, 1],
];
