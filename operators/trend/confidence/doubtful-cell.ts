/** A line through readings that may not be there. Its worlds are listed if they are few, and otherwise it is estimated. */
import { atomsOfLength, sliceAtoms, sortAtoms, type Atoms } from '../../shared/probability/atoms.ts';
import { exactly, type Bracket, type Method } from '../../shared/probability/bracket.ts';
import { FEW_WORLDS, edgeOf, type Goal } from '../../shared/probability/ladder.ts';
import { massAbove } from '../../shared/probability/listing.ts';
import { quantileOfAtoms } from '../../shared/probability/quantile.ts';
import { normalFrom, seededRandom } from '../../shared/probability/random.ts';
import type { Rows } from '../kept.ts';
import { Sketch } from '../sketch.ts';
import { Worlds, type Visitor } from '../worlds.ts';
import type { Line } from './beliefs.ts';
import { sizeOf, type Cell, type Comparison, type Found } from './cell.ts';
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

export class DoubtfulCell implements Cell {
  readonly #rows: Rows;
  readonly #sketch: Sketch;
  readonly #xOf: (time: number) => number;
  readonly #origin: number;
  readonly #unit: number;
  /** Absent if they are too many to list, and the cell too large to sample. */
  readonly #all: Worlds | undefined;
  #estimated: Worlds | undefined;

  /** x is (time − `origin`) / `unit` + 1. */
  constructor(rows: Rows, sketch: Sketch, xOf: (time: number) => number, origin: number, unit: number) {
    [this.#rows, this.#sketch, this.#xOf, this.#origin, this.#unit] = [rows, sketch, xOf, origin, unit];
    const isSmall = sketch.count <= SMALL_COUNT + 1e-6;
    this.#all = isSmall || 2 ** sketch.doubters <= MOST_LINES ? new Worlds(rows) : undefined;
    this.#estimated = isSmall ? this.#all : undefined;
  }

  /** The worlds that have no line count against it. */
  chance({ quantity, sign, threshold, orEqual }: Comparison, { isRuledOut }: Goal): Bracket {
    const { worlds, method } = this.#worlds(FEW_WORLDS);
    const over = (samples: number): Bracket => {
      const { atoms, size } = this.#valuesOf(worlds, samples, quantity, sign);
      return exactly(massAbove(atoms, edgeOf(sign * threshold, orEqual, size), sign * threshold), method);
    };
    if (method === 'exact' || worlds.count <= GLANCE) return over(SAMPLES);
    const glance = over(GLANCE);
    const [low, high] = [Math.max(0, glance.low - GLANCE_ERROR), Math.min(1, glance.high + GLANCE_ERROR)];
    return isRuledOut?.({ ...glance, low, high }) ? glance : over(SAMPLES);
  }

  /** Among the worlds that have a line. */
  quantile(quantity: Quantity, share: number): Found<number> {
    const { worlds, method } = this.#worlds(FEW_WORLDS);
    const atoms = sortAtoms(this.#valuesOf(worlds, SAMPLES, quantity, 1).atoms, [0, 0]);
    const total = atoms.probabilities.reduce((sum, probability) => sum + probability, 0);
    const probabilities = atoms.probabilities.map((probability) => probability / total);
    return { value: total > 0 ? quantileOfAtoms({ ...atoms, probabilities }, share) : NaN, method };
  }

  /** Their probabilities leave out the worlds that have no line. */
  lines(): Found<Atoms> {
    const isNoisy = hasNoise(this.#rows);
    const most = isNoisy ? MOST_LINES / CORNERS.length : MOST_LINES;
    const { worlds, isWhole } = this.#worlds(most);
    const random = seededRandom(1);
    const lines: Line[] = [];
    const add = (line: Sketch, weight: number): void => {
      const { width, lean, height } = axesOf(line);
      const points = !isWhole ? [[normalFrom(random), normalFrom(random)]] : isNoisy ? CORNERS : [[0, 0]];
      for (const [u, v] of points)
        lines.push({
          slope: line.slope + width * u,
          intercept: line.intercept + lean * u + height * v,
          probability: weight / points.length,
        });
    };
    if (isWhole) worlds.list(this.#fitting(add));
    else worlds.sample(SAMPLES, this.#fitting(add));
    return { value: mergedLines(atomsFromLines(lines)), method: !isWhole ? 'estimated' : isNoisy ? 'grid' : 'exact' };
  }

  /** All the worlds if there are at most so many, and otherwise those to estimate from. */
  #worlds(most: number): { worlds: Worlds; isWhole: boolean; method: Method } {
    const all = this.#all;
    // A world's noise is taken for normal.
    const hasUniform = this.#rows.halfWidths?.some((halfWidth) => halfWidth > 0);
    if (all && all.count <= most) return { worlds: all, isWhole: true, method: hasUniform ? 'estimated' : 'exact' };
    this.#estimated ??= influentialWorlds(this.#rows, this.#sketch, this.#xOf);
    return { worlds: this.#estimated, isWhole: false, method: 'estimated' };
  }

  /** An atom's x is a world's quantity, and its y the variance of the noise on it. `size` is that of what was added up. */
  #valuesOf(worlds: Worlds, samples: number, quantity: Quantity, sign: number): { atoms: Atoms; size: number } {
    const atoms = atomsOfLength(Math.min(worlds.count, samples));
    let [count, size] = [0, 0];
    const visit = this.#fitting((line, weight) => {
      atoms.xs[count] = sign * line[quantity];
      atoms.ys[count] = line.varianceOf(quantity);
      atoms.probabilities[count++] = weight;
      size += weight * sizeOf(quantity, line);
    });
    if (worlds.count <= samples) worlds.list(visit);
    else worlds.sample(samples, visit);
    return { atoms: sliceAtoms(atoms, 0, count), size };
  }

  #fitting(visit: (line: Sketch, weight: number) => void): Visitor {
    const line = new Sketch();
    return (moments, at, weight) => {
      if (line.fit(moments, at, this.#origin, this.#unit)) visit(line, weight);
    };
  }
}
