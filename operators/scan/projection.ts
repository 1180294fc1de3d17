import { positionsOf } from '../../protocol/columns/arrays.ts';
import type { Coded, Column } from '../../protocol/columns/columns.ts';
import type { Input } from '../../protocol/columns/records.ts';
import { isSorted } from '../../protocol/columns/sorting.ts';
import { DataError, quoted } from '../../protocol/errors.ts';
import { openInput } from '../../protocol/formats/input.ts';
import type { Fault, Rows } from '../../protocol/formats/values/rows.ts';
import { textOf, type Expression } from '../../protocol/language/tree.ts';
import type { Period } from '../shared/windows/period.ts';
import { GAP, groupAlternatives } from './alternatives.ts';
import { ones, probabilitiesOf, takeRows, zeros, type Batch, type Slot } from './batch.ts';
import { reportLateProbabilities } from './probability-columns.ts';
import { RowReader } from './row-reader.ts';
import type { Scope } from './scope.ts';
import { Fate, Verdicts } from './verdicts.ts';

/** One batch of input with everything worked out for each of its rows, and none yet removed. */
export interface Evaluated {
  readonly rows: Rows;
  /** The time of a `VOID` row is NaN. */
  readonly batch: Batch;
  /** Absent if every row is kept. */
  readonly fates: Uint8Array | undefined;
  /** If the query has a period, 1 for each row in it. */
  readonly inPeriod: Float64Array | undefined;
  readonly isSorted: boolean;
  /** How many rows were skipped for want of each expression. */
  readonly missing: Record<string, number>;
  /** In the order of their rows. Unless the query skips them, the rows from the first on are void. */
  readonly faults: readonly Fault[];
}

/** Works out, from a batch of input, the columns that a scope was asked for. */
export class Projection {
  readonly #scope: Scope;
  readonly #objectKey: Slot<Coded> | undefined;

  constructor(scope: Scope) {
    this.#scope = scope;
    this.#objectKey = scope.from.alternatives && scope.key(scope.from.alternatives);
  }

  evaluate(input: Input): Evaluated {
    const { reading, time, probability, filter, period, requests, checks, settings } = this.#scope;
    const rows = openInput(input);
    const reader = new RowReader(input, rows, reading);
    const verdicts = new Verdicts(reader);
    if (!this.#scope.from.probability) reportLateProbabilities(reader, this.#scope.columns, !!settings.isFromVersion1);

    let times = (reader.times = time ? time.evaluate(reader) : zeros(rows.length));
    const isInOrder = !time || (isSorted(times) && Number.isFinite(times[0] + times[times.length - 1]));
    if (!isInOrder || Math.max(-times[0], times[times.length - 1]) > Number.MAX_SAFE_INTEGER)
      time?.checkLarge?.(reader);
    if (time && !isInOrder) verdicts.require(times, time.expression, Fate.VOID);
    reader.passed = filter?.(reader);
    if (reader.passed) verdicts.dropUnless(reader.passed);
    const inPeriod = period?.passes(reader);
    for (const check of checks) check(reader);
    const probabilities = probability && verdicts.probabilities(probability.evaluate(reader), probability.expression);
    const columns: Column[] = requests.map(({ evaluate }) => evaluate(reader));
    for (const [at, { required }] of requests.entries())
      if (required) verdicts.require(columns[at] as Float64Array, required, Fate.MISSING);

    const faults = verdicts.voidFaults(settings.onError === 'skip');
    const { fates, missing } = verdicts;
    const hasVoid = fates?.includes(Fate.VOID) ?? false;
    if (fates && hasVoid) times = times.map((each, row) => (fates[row] === Fate.VOID ? NaN : each));
    const batch = { times, probabilities, columns };
    return { rows, batch, fates, inPeriod, isSorted: isInOrder && !hasVoid, missing, faults };
  }

  periodOf({ batch, inPeriod }: Evaluated): Period | undefined {
    return inPeriod && this.#scope.period?.summarize(batch.times, inPeriod);
  }

  /** The rows that go on. With alternatives, dropped ones go on too, flagged in a last column, until `objects`. */
  sift({ batch, fates }: Pick<Evaluated, 'batch' | 'fates'>): Batch {
    const hasObjects = this.#objectKey !== undefined;
    if (!fates) return hasObjects ? { ...batch, columns: [...batch.columns, ones(batch.times.length)] } : batch;
    const hasGaps = this.#scope.keepsGaps && fates.includes(Fate.MISSING);
    if (!hasObjects && !hasGaps) return takeRows(batch, positionsOf(fates, Fate.KEPT));
    const isGap = (row: number): boolean => hasGaps && fates[row] === Fate.MISSING;
    const probabilities = probabilitiesOf(batch);
    const addsToObject = (row: number): boolean =>
      hasObjects && fates[row] !== Fate.VOID && probabilities[row] > 0 && probabilities[row] <= 1;
    const goesOn = fates.map((fate, row) => +(fate === Fate.KEPT || isGap(row) || addsToObject(row)));
    const rows = positionsOf(goesOn, 1);
    const sifted = takeRows(hasGaps ? { ...batch, probabilities } : batch, rows);
    const needed = sifted.columns.filter((_, at) => this.#scope.requests[at].required) as Float64Array[];
    const kept = new Float64Array(rows.length);
    rows.forEach((row, at) => {
      kept[at] = isGap(row) ? GAP : +(fates[row] === Fate.KEPT);
      if (kept[at] !== GAP) return;
      for (const column of needed) column[at] = 0;
      if (!addsToObject(row)) probabilitiesOf(sifted)[at] = 0;
    });
    return hasObjects ? { ...sifted, columns: [...sifted.columns, kept] } : sifted;
  }

  /** What `split` takes, from sifted rows that are in order and hold their objects whole. `skip` hears of impossible ones. */
  objects(batch: Batch, skip?: (problem: string, rows: number) => void): Batch {
    if (!this.#objectKey) return batch;
    const { from, timeline, settings } = this.#scope;
    const rest = { ...batch, columns: batch.columns.slice(0, this.#objectKey.index) };
    const kept = batch.columns.at(-1) as Float64Array;
    return groupAlternatives(rest, this.#objectKey.of(batch), kept, (key, time, sum, rows) => {
      const object = `${textOf(from.alternatives as Expression)} ${quoted(key)}${timeline ? ` at time ${timeline.show(time)}` : ''}`;
      const problem = `The alternatives of ${object} have probabilities that add up to ${+sum.toPrecision(6)}, which is more than 1.`;
      if (!skip || settings.onError !== 'skip') throw new DataError(problem);
      skip(problem, rows);
    });
  }
}
