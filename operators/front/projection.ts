import { positionsOf, type Coded, type Column } from '../../protocol/columns.ts';
import { DataError, quoted } from '../../protocol/errors.ts';
import { openInput } from '../../protocol/input/formats.ts';
import { type Fault, type Input, type Rows } from '../../protocol/input/rows.ts';
import { spellName } from '../../protocol/syntax/tokens.ts';
import { textOf, type Expression } from '../../protocol/syntax/tree.ts';
import { groupAlternatives } from './alternatives.ts';
import { ones, takeRows, zeros, type Batch, type Slot } from './batch.ts';
import { mayBeProbability } from './defaults.ts';
import { RowReader } from './row-reader.ts';
import type { Scope } from './scope.ts';
import { isSorted } from './sorting.ts';
import { Fate, Verdicts } from './verdicts.ts';

/** One batch of input with everything worked out for each of its rows, and none yet removed. */
export interface Evaluated {
  readonly rows: Rows;
  /** The time of a `VOID` row is NaN. */
  readonly batch: Batch;
  /** Absent if every row is kept. */
  readonly fates: Uint8Array | undefined;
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
    const { reading, time, probability, filter, requests, settings } = this.#scope;
    const rows = openInput(input);
    const reader = new RowReader(input, rows, reading);
    const verdicts = new Verdicts(reader);
    this.#checkForProbabilities(reader);

    let times = (reader.times = time ? time.evaluate(reader) : zeros(rows.length));
    const isInOrder = !time || (isSorted(times) && Number.isFinite(times[0] + times[times.length - 1]));
    if (time && !isInOrder) verdicts.require(times, time.expression, Fate.VOID);
    reader.passed = filter?.(reader);
    if (reader.passed) verdicts.dropUnless(reader.passed);
    const probabilities = probability && verdicts.probabilities(probability.evaluate(reader), probability.expression);
    const columns: Column[] = requests.map(({ evaluate }) => evaluate(reader));
    requests.forEach(
      ({ required }, at) => required && verdicts.require(columns[at] as Float64Array, required, Fate.MISSING),
    );

    const faults = verdicts.voidFaults(settings.onError === 'skip');
    const { fates, missing } = verdicts;
    const hasVoid = fates?.includes(Fate.VOID) ?? false;
    if (fates && hasVoid) times = times.map((each, row) => (fates[row] === Fate.VOID ? NaN : each));
    return { rows, batch: { times, probabilities, columns }, fates, isSorted: isInOrder && !hasVoid, missing, faults };
  }

  /** The rows that go on. With alternatives, dropped ones go on too, flagged in a last column, until `objects`. */
  sift({ batch, fates }: Pick<Evaluated, 'batch' | 'fates'>): Batch {
    if (!this.#objectKey) return fates ? takeRows(batch, positionsOf(fates, Fate.KEPT)) : batch;
    if (!fates) return { ...batch, columns: [...batch.columns, ones(batch.times.length)] };
    const { probabilities } = batch;
    const counts = fates.map(
      (fate, row) => +(fate !== Fate.VOID && (!probabilities || (probabilities[row] > 0 && probabilities[row] <= 1))),
    );
    const kept = new Float64Array(fates).map((fate) => +(fate === Fate.KEPT));
    return takeRows({ ...batch, columns: [...batch.columns, kept] }, positionsOf(counts, 1));
  }

  /** What `split` takes, from sifted rows that are in order and hold their objects whole. `skip` hears of impossible ones. */
  objects(batch: Batch, skip?: (problem: string, rows: number) => void): Batch {
    if (!this.#objectKey) return batch;
    const { from, timeline, settings } = this.#scope;
    const rest = { ...batch, columns: batch.columns.slice(0, this.#objectKey.index) };
    return groupAlternatives(
      rest,
      this.#objectKey.of(batch),
      batch.columns.at(-1) as Float64Array,
      (key, time, sum, rows) => {
        const object = `${textOf(from.alternatives as Expression)} ${quoted(key)}${timeline ? ` at time ${timeline.show(time)}` : ''}`;
        const problem = `The alternatives of ${object} have probabilities that add up to ${+sum.toPrecision(6)}, which is more than 1.`;
        if (!skip || settings.onError !== 'skip') throw new DataError(problem);
        skip(problem, rows);
      },
    );
  }

  /** Rows that bring a probability where the first rows had none must not pass for certain. */
  #checkForProbabilities(reader: RowReader): void {
    if (this.#scope.from.probability) return;
    const column = reader.rows.columns.find(mayBeProbability);
    if (column === undefined) return;
    const problem = `was not in the first rows. Write FROM input (PROBABILITY COALESCE(${spellName(column)}, 1)), or PROBABILITY 1`;
    reader
      .numbers(column)
      .forEach((value, row) => Number.isNaN(value) || reader.report({ row, column, value, problem }));
  }
}
