/** Answers a window's exception query: every cell is tried on its sketch, and only those that are left on their rows. */
import { takeCodes } from '../../../protocol/columns.ts';
import { atomAt, type Atoms } from '../../probability/atoms.ts';
import { METHODS, UNKNOWN, exactly, widthOf, type Bracket, type Method } from '../../probability/bracket.ts';
import { bracketFromShape } from '../../probability/inequalities.ts';
import { FEW_WORLDS, bracketFromSketch, edgeOf } from '../../probability/ladder.ts';
import { normalTail } from '../../probability/normal.ts';
import { quantileOfAtoms } from '../../probability/quantile.ts';
import { studentTail } from '../../probability/student.ts';
import { chunkFrom, takeCells, type TrendChunk } from '../chunk.ts';
import type { Cube } from '../cube.ts';
import type { OfCell } from '../fields.ts';
import type { Rows } from '../kept.ts';
import type { Sketch } from '../sketch.ts';
import type { Window, Windows } from '../windows.ts';
import { BELIEFS, CONFIDENCE, HIGH, LOW, METHOD, UNDECIDED, UNDERLYING, widthOfBeliefs } from './beliefs.ts';
import type { Believed, Condition } from './condition.ts';
import { DoubtfulCell, sizeOf } from './doubtful-cell.ts';
import type { Inquiry, Question } from './inquiry.ts';
import { LinearCell, weightOf, type Cell, type Comparison } from './linear-cell.ts';

export interface Trial {
  readonly inquiry: Inquiry;
  readonly windows: Windows;
  /** The length of PER. */
  readonly per: number;
  /** A cell is shown unless this is known to fail. */
  readonly condition: Condition;
  readonly threshold: OfCell<number>;
  /** How many steps of x a forecast looks ahead. */
  readonly ahead: number;
  /** Whether every row is there, with normal noise or none. The sketch then says all that there is to say. */
  readonly isNormal: boolean;
  readonly hasNoise: boolean;
  readonly usesConvolution: boolean;
  readonly precision: number | undefined;
}

/** For a number that is used without its bounds. */
const DEFAULT_PRECISION = 0.001;
/** The spectrum's own slack is about this wide. */
const NARROWEST = 5e-7;
const NO_LINE: Bracket = { low: NaN, estimate: NaN, high: NaN, method: 'exact' };

/** A cell that its sketch does not rule out. */
interface Suspect {
  readonly at: number;
  readonly sketch: Sketch;
  readonly bracket: Bracket;
  readonly needsRefining: boolean;
}

export class Judge {
  /** Whether it ever looks at rows. */
  readonly needsRows: boolean;
  readonly #trial: Trial;
  readonly #question: Question | undefined;
  readonly #precision: number;
  /** Whether it looks at the rows of every cell that it shows. */
  readonly #describesRows: boolean;

  constructor(trial: Trial) {
    const { question, quantiles, wantsLines } = trial.inquiry;
    this.#trial = trial;
    this.#question = question;
    this.#precision = trial.precision ?? (trial.usesConvolution || question?.standsAlone ? DEFAULT_PRECISION : 1);
    this.#describesRows = wantsLines || (quantiles.length > 0 && !trial.isNormal);
    const isOfWorlds = question?.subject === 'slope' || question?.subject === 'intercept';
    this.needsRows = this.#describesRows || (isOfWorlds && !trial.isNormal);
  }

  get explanation(): string[] {
    return this.needsRows ? ["Keeps the window's rows, for the cells whose sketch does not say enough."] : [];
  }

  answer(cube: Cube, window: Window): TrendChunk | undefined {
    const { inquiry, windows, condition } = this.#trial;
    const width = widthOfBeliefs(inquiry);
    const { cells } = cube.window;
    const suspects: Suspect[] = [];
    const range = cube.rangeOfRows;
    const beliefs = { width, numbers: new Float64Array(cells.length * width) };
    const chunk = chunkFrom(cube, window, beliefs, (whole, at, sketch) => {
      const suspect = this.#trySketch(whole as Believed, at, sketch);
      if (suspect && !(suspect.needsRefining && this.#isDismissed(whole as Believed, suspect, range)))
        suspects.push(suspect);
    }) as Believed;

    const hasRows = ({ sketch, needsRefining }: Suspect): boolean =>
      needsRefining || (this.#describesRows && !Number.isNaN(sketch.slope));
    const wanted = Int32Array.from(suspects.filter(hasRows), ({ at }) => at);
    const rowsOf = cube.rowsOf(takeCodes(cells, wanted), windows.timeOf(window.low), windows.timeOf(window.high));
    const shown: number[] = [];
    const lines: (Atoms | null)[] = [];
    let read = 0;
    for (const suspect of suspects) {
      const { at, sketch } = suspect;
      const cell = hasRows(suspect) ? this.#cellOf(rowsOf(read++), sketch, window) : undefined;
      const bracket = cell && suspect.needsRefining ? this.#refine(chunk, at, cell) : suspect.bracket;
      const verdict = condition.verdict(chunk, at, bracket);
      if (verdict === false) continue;
      shown.push(at);
      lines.push(this.#record(chunk, suspect, cell, bracket, verdict === undefined));
    }
    if (shown.length === 0) return undefined;
    const taken = takeCells(chunk, Int32Array.from(shown)) as Believed;
    return inquiry.wantsLines ? { ...taken, beliefs: { ...taken.beliefs, lines } } : taken;
  }

  #trySketch(chunk: Believed, at: number, sketch: Sketch): Suspect | undefined {
    const { condition, usesConvolution } = this.#trial;
    const question = this.#question;
    if (question?.wantsUnderlying === 'always') this.#recordUnderlying(chunk, at, sketch);
    const first = question ? this.#fromSketch(question, chunk, at, sketch) : NO_LINE;
    const isOpen = first.method === 'cantelli';
    const bracket = isOpen && usesConvolution ? UNKNOWN : first;
    const verdict = condition.verdict(chunk, at, bracket);
    if (verdict === false) return undefined;
    // A cell that may have few worlds is worth making exact. A larger one is left alone, once its sketch says enough.
    const isEnough = verdict === true && widthOf(bracket) <= this.#precision && sketch.count > FEW_WORLDS;
    const estimate = isOpen && isEnough ? this.#asNormal(chunk, at, sketch) : bracket.estimate;
    return {
      at,
      sketch: sketch.copy(),
      bracket: { ...bracket, estimate: Math.min(bracket.high, Math.max(bracket.low, estimate)) },
      needsRefining: isOpen && !isEnough,
    };
  }

  /**
   * The second rung without the cell's rows, from the range of all the owner's. That differs with the number of
   * owners, so it may dismiss a cell, which the rows would do too, but not give the bounds of one that is shown.
   */
  #isDismissed(chunk: Believed, { at, sketch }: Suspect, range: number): boolean {
    const { condition, hasNoise, usesConvolution } = this.#trial;
    if (hasNoise || usesConvolution || sketch.doubters > 0) return false;
    const { quantity, sign, threshold, orEqual } = this.#comparison(chunk, at);
    const largest = range * Math.max(...[1, chunk.lastX].map((x) => Math.abs(weightOf(quantity, x, sketch))));
    const variance = sketch.varianceOf(quantity);
    const shape = {
      mean: sign * sketch[quantity],
      variance,
      third: largest * variance,
      largest,
      widestVariance: variance,
      least: -Infinity,
      most: Infinity,
    };
    const edge = edgeOf(sign * threshold, orEqual, sizeOf(quantity, sketch));
    return variance > 0 && condition.verdict(chunk, at, bracketFromShape(shape, edge)) === false;
  }

  #fromSketch({ subject, sign, orEqual }: Question, chunk: Believed, at: number, sketch: Sketch): Bracket {
    const threshold = this.#trial.threshold(chunk, at);
    if (Number.isNaN(sketch.slope + threshold)) return NO_LINE;
    if (subject === 'underlying_slope' || subject === 'forecast') {
      const chance = this.#byScatter(chunk, at, sketch, subject === 'forecast');
      return Number.isNaN(chance) ? NO_LINE : exactly(chance, 'student');
    }
    const variance = sketch.varianceOf(subject);
    if (this.#trial.isNormal && variance > 0) return exactly(this.#asNormal(chunk, at, sketch));
    const bracket = bracketFromSketch(
      sign * sketch[subject],
      variance,
      sizeOf(subject, sketch),
      sign * threshold,
      orEqual,
    );
    // The sketch is of the worlds that have a line, and the others count against the confidence.
    return sketch.doubters > 0 ? { ...bracket, low: 0, method: 'cantelli' } : bracket;
  }

  #asNormal(chunk: Believed, at: number, sketch: Sketch): number {
    const { quantity, sign, threshold } = this.#comparison(chunk, at);
    return normalTail((sign * (threshold - sketch[quantity])) / Math.sqrt(sketch.varianceOf(quantity)));
  }

  /** The classical question, of the slope behind the scatter or of one more point. NaN for two points or fewer. */
  #byScatter(chunk: Believed, at: number, sketch: Sketch, isForecast: boolean): number {
    const { sign, threshold, orEqual } = this.#comparison(chunk, at);
    const { slope, intercept, scatterVariance, points, centre, spread } = sketch;
    const x = chunk.lastX + this.#trial.ahead;
    const mean = isForecast ? intercept + slope * x : slope;
    const variance = scatterVariance * (isForecast ? spread * (1 + 1 / points) + (x - centre) ** 2 : 1);
    if (Number.isNaN(variance + threshold)) return NaN;
    if (variance > 0) return studentTail((sign * (threshold - mean)) / Math.sqrt(variance), points - 2);
    return bracketFromSketch(
      sign * mean,
      0,
      sizeOf(isForecast ? 'intercept' : 'slope', sketch),
      sign * threshold,
      orEqual,
    ).low;
  }

  #comparison(chunk: Believed, at: number): Comparison {
    const { subject, sign, orEqual } = this.#question as Question;
    return {
      quantity: subject === 'intercept' ? subject : 'slope',
      sign,
      orEqual,
      threshold: this.#trial.threshold(chunk, at),
    };
  }

  #cellOf(rows: Rows, sketch: Sketch, window: Window): Cell {
    const { windows, per } = this.#trial;
    const { points, centre, spread } = sketch;
    const abscissas = { points, centre, spread, xOf: (time: number) => windows.xOf(time, window) };
    if (sketch.doubters === 0) return new LinearCell(rows, abscissas);
    return new DoubtfulCell(rows, abscissas, sketch, { origin: window.from, unit: per }, sketch.doubters <= 16);
  }

  #refine(chunk: Believed, at: number, cell: Cell): Bracket {
    const { condition, usesConvolution } = this.#trial;
    const precision = this.#precision;
    const isRuledOut = (bracket: Bracket): boolean =>
      !usesConvolution && condition.verdict(chunk, at, bracket) === false;
    const isMet = (bracket: Bracket): boolean =>
      isRuledOut(bracket) ||
      widthOf(bracket) <= NARROWEST ||
      (widthOf(bracket) <= precision && condition.verdict(chunk, at, bracket) !== undefined);
    const comparison = this.#comparison(chunk, at);
    const convolved = usesConvolution && cell instanceof LinearCell ? cell.chanceByLines(comparison) : undefined;
    return convolved ?? cell.chance(comparison, { precision, isMet, isRuledOut });
  }

  #recordUnderlying(chunk: Believed, at: number, sketch: Sketch): void {
    chunk.beliefs.numbers[at * chunk.beliefs.width + UNDERLYING] = this.#byScatter(chunk, at, sketch, false);
  }

  /** Writes a shown cell's beliefs, and gives its lines if they are wanted. */
  #record(
    chunk: Believed,
    { at, sketch }: Suspect,
    cell: Cell | undefined,
    bracket: Bracket,
    isUndecided: boolean,
  ): Atoms | null {
    const { quantiles, wantsLines } = this.#trial.inquiry;
    const numbers = chunk.beliefs.numbers.subarray(at * chunk.beliefs.width);
    const methods: Method[] = [bracket.method, sketch.isEstimate ? 'estimated' : 'exact'];
    numbers[CONFIDENCE] = bracket.estimate;
    numbers[LOW] = methods.includes('estimated') ? NaN : bracket.low;
    numbers[HIGH] = methods.includes('estimated') ? NaN : bracket.high;
    numbers[UNDECIDED] = +isUndecided;
    if (this.#question?.wantsUnderlying === 'if shown') this.#recordUnderlying(chunk, at, sketch);
    quantiles.forEach(({ quantity, share }, index) => {
      const found = cell?.quantile(quantity, share, this.#trial.precision ?? DEFAULT_PRECISION);
      numbers[BELIEFS.length + index] =
        found?.value ?? quantileOfAtoms(atomAt(sketch[quantity], sketch.varianceOf(quantity)), share);
      methods.push(found?.method ?? 'exact');
    });
    const lines = wantsLines ? cell?.lines() : undefined;
    methods.push(lines?.method ?? 'exact');
    // The roughest method is the one that is named.
    numbers[METHOD] = METHODS.findIndex((method) => methods.includes(method));
    return lines?.value ?? null;
  }
}
