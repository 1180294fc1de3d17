/** Answers a window's exception query: every cell is tried on its sketch, and only those that are left on their rows. */
import { takeCodes } from '../../../protocol/columns/arrays.ts';
import { atomAt, type Atoms } from '../../shared/probability/atoms.ts';
import { METHODS, UNKNOWN, narrowed, widthOf, type Bracket, type Method } from '../../shared/probability/bracket.ts';
import { FEW_WORLDS } from '../../shared/probability/ladder.ts';
import { quantileOfAtoms } from '../../shared/probability/quantile.ts';
import { chunkFrom, takeCells, type Selected } from '../chunk.ts';
import type { Cube } from '../cube.ts';
import type { OfCell } from '../fields.ts';
import { withoutGaps, type Rows } from '../kept.ts';
import type { Sketch } from '../sketch.ts';
import type { Window } from '../windows.ts';
import { BELIEFS, CONFIDENCE, HIGH, LOW, METHOD, UNDECIDED, UNDERLYING } from './beliefs.ts';
import type { Cell, Comparison } from './cell.ts';
import { Condition, type Believed } from './condition.ts';
import { DoubtfulCell } from './doubtful-cell.ts';
import { LinearCell } from './linear-cell.ts';
import { NO_LINE, asNormal, byScatter, overWorlds, withinRange } from './pruning.ts';
import type { Trial } from './trial.ts';

/** The spectrum's own slack is about this wide. */
const NARROWEST = 5e-7;

/** A cell that its sketch does not rule out. */
interface Suspect {
  readonly at: number;
  readonly sketch: Sketch;
  readonly bracket: Bracket;
  readonly needsRefining: boolean;
}

/** The judging of one window. A cell is shown unless the condition is known to fail. */
export class Judge {
  readonly #trial: Trial;
  readonly #cube: Cube;
  readonly #window: Window;
  readonly #condition: Condition;
  readonly #range: number;

  constructor(trial: Trial, cube: Cube, window: Window, holds: OfCell<boolean>) {
    [this.#trial, this.#cube, this.#window] = [trial, cube, window];
    this.#condition = new Condition(holds, trial.cutoffs);
    this.#range = cube.rangeOfRows;
  }

  select(): Selected | undefined {
    const { inquiry, windows, describesRows } = this.#trial;
    const [cube, window] = [this.#cube, this.#window];
    const { cells } = cube.window;
    const width = BELIEFS.length + inquiry.quantiles.length;
    const suspects: Suspect[] = [];
    const chunk = chunkFrom(
      cube,
      window,
      { width, numbers: new Float64Array(cells.length * width) },
      (whole, at, sketch) => {
        const suspect = this.#trySketch(whole as Believed, at, sketch);
        if (suspect) suspects.push(suspect);
      },
    ) as Believed;

    const hasRows = ({ sketch, needsRefining }: Suspect): boolean =>
      needsRefining || (describesRows && !Number.isNaN(sketch.slope));
    const wanted = Int32Array.from(suspects.filter(hasRows), ({ at }) => at);
    const rowsOf = cube.rowsOf(takeCodes(cells, wanted), windows.timeOf(window.low), windows.timeOf(window.high));
    const shown: number[] = [];
    const lines: (Atoms | null)[] = [];
    let read = 0;
    for (const suspect of suspects) {
      const { at, sketch } = suspect;
      const cell = hasRows(suspect) ? this.#cellOf(rowsOf(read++), sketch) : undefined;
      const bracket = cell && suspect.needsRefining ? this.#refine(chunk, at, cell) : suspect.bracket;
      const verdict = this.#condition.verdict(chunk, at, bracket);
      if (verdict === false) continue;
      shown.push(at);
      lines.push(this.#record(chunk, suspect, cell, bracket, verdict === undefined));
    }
    if (shown.length === 0) return undefined;
    const places = Int32Array.from(shown);
    const taken = takeCells(chunk, places) as Believed;
    return { places, chunk: inquiry.wantsLines ? { ...taken, beliefs: { ...taken.beliefs, lines } } : taken };
  }

  #trySketch(chunk: Believed, at: number, sketch: Sketch): Suspect | undefined {
    const { inquiry, usesConvolution, hasNoise, precision } = this.#trial;
    const condition = this.#condition;
    if (inquiry.question?.wantsUnderlying === 'always') this.#recordUnderlying(chunk, at, sketch);
    const first = this.#fromSketch(chunk, at, sketch);
    const isOpen = first.method === 'cantelli';
    const bracket = isOpen && usesConvolution ? UNKNOWN : first;
    const verdict = condition.verdict(chunk, at, bracket);
    if (verdict === false) return undefined;
    if (!isOpen) return { at, sketch: sketch.copy(), bracket, needsRefining: false };

    const comparison = this.#comparison(chunk, at);
    // A cell that may have few worlds is worth making exact. A larger one is left alone, once its sketch says enough.
    if (verdict === true && widthOf(bracket) <= precision && sketch.count > FEW_WORLDS && sketch.doubters === 0) {
      const guessed = narrowed(bracket, { ...bracket, estimate: asNormal(comparison, sketch) });
      return { at, sketch: sketch.copy(), bracket: guessed, needsRefining: false };
    }
    // The range is that of all this owner's rows, and so differs with the number of owners. It may dismiss a cell, as
    // the cell's own rows would, but must not give the bounds of one that is shown.
    const hasRange = verdict === undefined && !hasNoise && !usesConvolution && sketch.doubters === 0;
    if (hasRange && condition.verdict(chunk, at, withinRange(comparison, sketch, this.#range, chunk.lastX)) === false)
      return undefined;
    return { at, sketch: sketch.copy(), bracket, needsRefining: true };
  }

  #fromSketch(chunk: Believed, at: number, sketch: Sketch): Bracket {
    const { inquiry, ahead, isNormal } = this.#trial;
    const subject = inquiry.question?.subject;
    if (!subject) return NO_LINE;
    const comparison = this.#comparison(chunk, at);
    if (subject === 'slope' || subject === 'intercept') return overWorlds(comparison, sketch, isNormal);
    return byScatter(comparison, sketch, subject === 'forecast' ? chunk.lastX + ahead : undefined);
  }

  #comparison(chunk: Believed, at: number): Comparison {
    const { subject, sign = 1, orEqual = false } = this.#trial.inquiry.question ?? {};
    return {
      quantity: subject === 'intercept' ? subject : 'slope',
      sign,
      orEqual,
      threshold: this.#trial.threshold(chunk, at),
    };
  }

  #cellOf(rows: Rows, sketch: Sketch): Cell {
    const { windows, per } = this.#trial;
    const window = this.#window;
    const xOf = (time: number): number => windows.xOf(time, window);
    return sketch.doubters === 0
      ? new LinearCell(withoutGaps(rows), sketch, xOf)
      : new DoubtfulCell(rows, sketch, xOf, window.from, per);
  }

  #refine(chunk: Believed, at: number, cell: Cell): Bracket {
    const { usesConvolution, precision } = this.#trial;
    const verdictOn = (bracket: Bracket): boolean | undefined => this.#condition.verdict(chunk, at, bracket);
    const isRuledOut = (bracket: Bracket): boolean => !usesConvolution && verdictOn(bracket) === false;
    const isMet = (bracket: Bracket): boolean =>
      widthOf(bracket) <= precision
        ? widthOf(bracket) <= NARROWEST || verdictOn(bracket) !== undefined
        : isRuledOut(bracket);
    const comparison = this.#comparison(chunk, at);
    const convolved = usesConvolution && cell instanceof LinearCell ? cell.chanceByLines(comparison) : undefined;
    return convolved ?? cell.chance(comparison, { precision, isMet, isRuledOut });
  }

  #recordUnderlying(chunk: Believed, at: number, sketch: Sketch): void {
    chunk.beliefs.numbers[at * chunk.beliefs.width + UNDERLYING] = byScatter(
      this.#comparison(chunk, at),
      sketch,
    ).estimate;
  }

  /** Writes a shown cell's beliefs, and gives its lines if they are wanted. */
  #record(
    chunk: Believed,
    { at, sketch }: Suspect,
    cell: Cell | undefined,
    bracket: Bracket,
    isUndecided: boolean,
  ): Atoms | null {
    const { question, quantiles, wantsLines } = this.#trial.inquiry;
    const numbers = chunk.beliefs.numbers.subarray(at * chunk.beliefs.width);
    const methods: Method[] = [bracket.method, sketch.isEstimate ? 'estimated' : 'exact'];
    numbers[CONFIDENCE] = bracket.estimate;
    numbers[LOW] = methods.includes('estimated') ? NaN : bracket.low;
    numbers[HIGH] = methods.includes('estimated') ? NaN : bracket.high;
    numbers[UNDECIDED] = +isUndecided;
    if (question?.wantsUnderlying === 'if shown') this.#recordUnderlying(chunk, at, sketch);
    quantiles.forEach(({ quantity, share }, index) => {
      const found = cell?.quantile(quantity, share, this.#trial.quantilePrecision);
      numbers[BELIEFS.length + index] =
        found?.value ?? quantileOfAtoms(atomAt(sketch[quantity], sketch.varianceOf(quantity)), share);
      methods.push(found?.method ?? 'exact');
    });
    const lines = wantsLines ? cell?.lines() : undefined;
    methods.push(lines?.method ?? 'exact');
    numbers[METHOD] = METHODS.findIndex((method) => methods.includes(method));
    return lines?.value ?? null;
  }
}
