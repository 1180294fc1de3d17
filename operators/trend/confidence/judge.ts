/** Answers a window's exception query: every cell is tried on its sketch, and only those that are left on their rows. */
import { takeCodes } from '../../../protocol/columns/arrays.ts';
import { atomAt } from '../../shared/probability/atoms.ts';
import { METHODS, UNKNOWN, narrowed, widthOf, type Bracket, type Method } from '../../shared/probability/bracket.ts';
import { quantileOfAtoms } from '../../shared/probability/quantile.ts';
import { FEW_WORLDS } from '../../shared/probability/sum.ts';
import { chunkFrom, takeCells, type Selected } from '../chunk.ts';
import type { Cube } from '../cube.ts';
import type { OfCell } from '../fields.ts';
import { withoutGaps, type Rows } from '../kept.ts';
import type { Sketch } from '../sketch.ts';
import type { Window } from '../windows.ts';
import { BELIEFS, CONFIDENCE, HIGH, LOW, METHOD, UNDECIDED, UNDERLYING, emptyBeliefs } from './beliefs.ts';
import type { Cell, Comparison } from './cell.ts';
import { conditionOf, type Believed, type Condition } from './condition.ts';
import { doubtfulCell } from './doubtful-cell.ts';
import { linearCell } from './linear-cell.ts';
import { NO_LINE, asNormal, byScatter, overWorlds, withinRange } from './pruning.ts';
import type { Trial } from './trial.ts';

/** The spectrum's own slack is about this wide. */
const NARROWEST = 5e-7;

/** A cell that its sketch does not rule out, and its place in the chunk. */
interface Candidate {
  readonly at: number;
  readonly sketch: Sketch;
  readonly comparison: Comparison;
  readonly needsRefining: boolean;
  bracket: Bracket;
}

/** A cell is shown unless the condition is known to fail. */
export function judge(trial: Trial, cube: Cube, window: Window, holds: OfCell<boolean>): Selected | undefined {
  const { inquiry, windows, per, describesRows } = trial;
  const { cells } = cube.window;
  const condition = conditionOf(holds, trial.cutoffs);
  const { range } = cube.rows;
  const candidates: Candidate[] = [];
  const chunk = chunkFrom(cube, window, emptyBeliefs(inquiry, cells.length), (whole, at, sketch) => {
    const candidate = trySketch(trial, condition, whole as Believed, at, sketch, range);
    if (candidate) candidates.push(candidate);
  }) as Believed;

  const hasRows = ({ sketch, needsRefining }: Candidate): boolean =>
    needsRefining || (describesRows && !Number.isNaN(sketch.slope));
  const wanted = Int32Array.from(candidates.filter(hasRows), ({ at }) => at);
  const [from, to] = [windows.timeOf(window.low), windows.timeOf(window.high)];
  const rowsOf = cube.rows.reader(takeCodes(cells, wanted), cube.size, from, to);
  const xOf = (time: number): number => windows.xOf(time, window);
  const cellOf = (rows: Rows, sketch: Sketch): Cell =>
    sketch.doubters === 0
      ? linearCell({ rows: withoutGaps(rows), sketch, xOf })
      : doubtfulCell({ rows, sketch, xOf }, window.from, per);
  const shown: number[] = [];
  let read = 0;
  for (const candidate of candidates) {
    const { at, sketch, comparison } = candidate;
    const cell = hasRows(candidate) ? cellOf(rowsOf(read++), sketch) : undefined;
    if (cell && candidate.needsRefining)
      candidate.bracket = refine(trial, cell, comparison, (bracket) => condition(chunk, at, bracket));
    const verdict = condition(chunk, at, candidate.bracket);
    if (verdict === false) continue;
    shown.push(at);
    record(trial, chunk, candidate, cell, verdict === undefined);
  }
  const places = Int32Array.from(shown);
  return shown.length > 0 ? { places, chunk: takeCells(chunk, places) } : undefined;
}

/** Undefined if the sketch rules the cell out. */
function trySketch(trial: Trial, condition: Condition, chunk: Believed, at: number, sketch: Sketch, range: number) {
  const { inquiry, usesConvolution, hasNoise, precision } = trial;
  const comparison = trial.comparisonOf(chunk, at);
  if (inquiry.question?.wantsUnderlying === 'always')
    chunk.beliefs.numbers[at * chunk.beliefs.width + UNDERLYING] = byScatter(comparison, sketch).estimate;
  const first = fromSketch(trial, comparison, sketch, chunk.lastX);
  let needsRefining = first.method === 'cantelli';
  let bracket = needsRefining && usesConvolution ? UNKNOWN : first;
  const verdict = condition(chunk, at, bracket);
  if (verdict === false) return undefined;
  if (needsRefining && sketch.doubters === 0) {
    // A cell that may have few worlds is worth making exact. A larger one is left alone, once its sketch says enough.
    if (verdict === true && widthOf(bracket) <= precision && sketch.count > FEW_WORLDS) {
      bracket = narrowed(bracket, { ...bracket, estimate: asNormal(comparison, sketch) });
      needsRefining = false;
    }
    // The range is that of all this owner's rows, and so differs with the number of owners. It may dismiss a cell, as
    // the cell's own rows would, but must not give the bounds of one that is shown.
    const hasRange = verdict === undefined && !hasNoise && !usesConvolution;
    if (hasRange && condition(chunk, at, withinRange(comparison, sketch, range, chunk.lastX)) === false)
      return undefined;
  }
  return { at, sketch: sketch.copy(), comparison, bracket, needsRefining };
}

function fromSketch({ inquiry, ahead, isNormal }: Trial, comparison: Comparison, sketch: Sketch, lastX: number) {
  const subject = inquiry.question?.subject;
  if (!subject) return NO_LINE;
  if (subject === 'slope' || subject === 'intercept') return overWorlds(comparison, sketch, isNormal);
  return byScatter(comparison, sketch, subject === 'forecast' ? lastX + ahead : undefined);
}

/** Narrows the confidence on the cell's rows, until it settles the verdict and is as precise as was asked. */
function refine(trial: Trial, cell: Cell, comparison: Comparison, verdictOn: (known: Bracket) => boolean | undefined) {
  const { usesConvolution, precision } = trial;
  const isRuledOut = (bracket: Bracket): boolean => !usesConvolution && verdictOn(bracket) === false;
  const isMet = (bracket: Bracket): boolean =>
    widthOf(bracket) <= precision
      ? widthOf(bracket) <= NARROWEST || verdictOn(bracket) !== undefined
      : isRuledOut(bracket);
  const convolved = usesConvolution ? cell.chanceByLines?.(comparison) : undefined;
  return convolved ?? cell.chance(comparison, { precision, isMet, isRuledOut });
}

/** Writes a shown cell's beliefs. */
function record(trial: Trial, { beliefs }: Believed, shown: Candidate, cell: Cell | undefined, isUndecided: boolean) {
  const { question, quantiles } = trial.inquiry;
  const { at, sketch, comparison, bracket } = shown;
  const numbers = beliefs.numbers.subarray(at * beliefs.width);
  const methods: Method[] = [bracket.method, sketch.isEstimate ? 'estimated' : 'exact'];
  numbers[CONFIDENCE] = bracket.estimate;
  numbers[LOW] = methods.includes('estimated') ? NaN : bracket.low;
  numbers[HIGH] = methods.includes('estimated') ? NaN : bracket.high;
  numbers[UNDECIDED] = +isUndecided;
  if (question?.wantsUnderlying === 'if shown') numbers[UNDERLYING] = byScatter(comparison, sketch).estimate;
  quantiles.forEach(({ quantity, share }, index) => {
    const found = cell?.quantile(quantity, share, trial.quantilePrecision);
    numbers[BELIEFS.length + index] =
      found?.value ?? quantileOfAtoms(atomAt(sketch[quantity], sketch.varianceOf(quantity)), share);
    if (found) methods.push(found.method);
  });
  if (beliefs.lines && cell) {
    const { value, method } = cell.lines();
    beliefs.lines[at] = value;
    methods.push(method);
  }
  numbers[METHOD] = METHODS.findIndex((method) => methods.includes(method));
}
