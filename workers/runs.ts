import { concatRows, sliceRows, type Batch } from '../operators/scan/batch.ts';
import { countUpTo } from '../operators/shared/windows/span.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import { MARK_ROWS, type Cut, type RunSummary } from './actor.ts';
import { Spool, type Ticket } from './spool.ts';

const BLOCK_ROWS = 4 * MARK_ROWS;

/** A sorted batch that is given up from its start. */
interface Run {
  /** The next rows. */
  head: Batch | undefined;
  /** The rest, if they are on disk: the last block first. */
  readonly blocks: { readonly first: number; readonly ticket: Ticket }[];
  /** What it counts against the budget. */
  readonly size: number;
}

/** The batches that a worker holds until their place in time is known: in memory up to a budget, then on disk. */
export class Runs {
  readonly #runs = new Map<number, Run>();
  readonly #spool: Spool<Batch>;
  #room: number;

  constructor(budget: number, original?: Runs) {
    this.#room = budget;
    this.#spool = original ? original.#spool : new Spool();
    for (const [batch, run] of original ? original.#runs : []) {
      this.#runs.set(batch, { ...run, blocks: [...run.blocks] });
      this.#spool.retain(run.blocks.length);
    }
  }

  /** Replaces whatever was held of that batch. */
  hold(batch: number, rows: Batch): RunSummary | undefined {
    this.take({ batch, before: Infinity });
    const { times } = rows;
    if (times.length === 0) return undefined;
    const size = sizeOf(rows);
    const run: Run = size <= this.#room ? { head: rows, blocks: [], size } : this.#spill(rows);
    this.#runs.set(batch, run);
    this.#room -= run.size;
    const marks = new Float64Array(Math.ceil(times.length / MARK_ROWS)).map((_, mark) => times[mark * MARK_ROWS]);
    return { first: times[0], last: times[times.length - 1], marks };
  }

  has(batch: number): boolean {
    return this.#runs.has(batch);
  }

  take({ batch, before }: Pick<Cut, 'batch' | 'before'>): Batch | undefined {
    const run = this.#runs.get(batch);
    if (!run) return undefined;
    const taken: Batch[] = [];
    for (;;) {
      const block = run.blocks.at(-1);
      if (!run.head && block && block.first < before) {
        run.head = this.#spool.take(block.ticket);
        run.blocks.pop();
      }
      if (!run.head) break;
      const { length } = run.head.times;
      const count = before === Infinity ? length : countUpTo(run.head.times, before, false);
      if (count > 0) taken.push(sliceRows(run.head, 0, count));
      run.head = count < length ? sliceRows(run.head, count, length) : undefined;
      if (run.head) break;
    }
    if (!run.head && run.blocks.length === 0) {
      this.#runs.delete(batch);
      this.#room += run.size;
    }
    return taken.length > 1 ? concatRows(taken) : taken.at(0);
  }

  close(): void {
    for (const { blocks } of this.#runs.values()) this.#spool.release(blocks.length);
    this.#runs.clear();
  }

  #spill(rows: Batch): Run {
    const blocks: Run['blocks'] = [];
    for (let start = 0; start < rows.times.length; start += BLOCK_ROWS) {
      const block = sliceRows(rows, start, Math.min(start + BLOCK_ROWS, rows.times.length));
      blocks.push({ first: block.times[0], ticket: this.#spool.put(block) });
    }
    return { head: undefined, blocks: blocks.toReversed(), size: 0 };
  }
}
