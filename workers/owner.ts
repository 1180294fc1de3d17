import type { Stage, Answers, Progress, State } from '../operators/operator.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import { outOfArena, type Table } from '../protocol/columns/columns.ts';
import { UnknownField } from '../protocol/formats/output/layout.ts';
import { isBinned, Bins } from './bins.ts';
import type { Encoder } from './encoder.ts';
import { mergeLines, type Encoded } from './merge.ts';

/** Answers leave in messages of about this many bytes, so that a long stretch of them needs little memory. */
const YIELD_BYTES = 1 << 19;
const MOST_BINNED_BYTES = 1 << 28;

/**
 * A worker's key groups of one stage. Parts arrive in any order and wait; the state changes only in `advance`,
 * so that between two of those every owner has seen the same segments.
 */
export class Owner {
  readonly #stage: Stage;
  readonly #state: State;
  readonly #bins: Bins;
  /** Set in a copy for `query.current()`. */
  readonly #peek: State['peek'];
  readonly #encoder: Encoder | undefined;
  #waiting: { readonly segment: number; readonly part: Table }[] = [];
  #answers: Iterator<Answers> = [][Symbol.iterator]();
  /** Those of its state, and of the states that `#finishByKeyGroup` has made. */
  readonly tallies: NonNullable<State['tallies']>[];

  constructor(stage: Stage, snapshots: readonly Table[], maxMemory: number, isCopy: boolean, encoder?: Encoder) {
    this.#stage = stage;
    this.#state = stage.createState(snapshots);
    this.#bins = new Bins(stage, Math.min(MOST_BINNED_BYTES, maxMemory / 4));
    this.#encoder = encoder;
    this.#peek = isCopy ? this.#state.peek?.bind(this.#state) : undefined;
    this.tallies = [this.#state.tallies ?? {}];
  }

  snapshot(): (Table | undefined)[] {
    this.#drain();
    return this.#state.snapshot();
  }

  accept(segment: number, part: Table): void {
    this.#waiting.push({ segment, part });
  }

  /** For a stage that others read. What it gives has to be read to its end. */
  produce(through: number, progress: Progress): Iterable<Answers> {
    this.#apply(through);
    return this.#chunksAt(progress);
  }

  /** For the last stage, whose answers are then taken with `more`. */
  advance(through: number, progress: Progress): void {
    this.#apply(through);
    this.#answers = this.#answersAt(progress)[Symbol.iterator]();
    // A copy that will be peeked at gives no other answers.
    if (this.#peek && !progress.hasEnded) while (!this.#answers.next().done);
  }

  more(): { chunks: Answers[]; isLast: boolean } {
    const chunks: Answers[] = [];
    for (let size = 0; size < YIELD_BYTES;) {
      const next = this.#answers.next();
      if (next.done) return { chunks, isLast: true };
      chunks.push(next.value);
      size += sizeOf(next.value);
    }
    return { chunks, isLast: false };
  }

  /** Takes in the parts of the segments up to this one, in order. So rows in the bins go before any later part. */
  #apply(through: number): void {
    const due = this.#waiting.filter(({ segment }) => segment <= through).toSorted((a, b) => a.segment - b.segment);
    this.#waiting = this.#waiting.filter(({ segment }) => segment > through);
    for (const { part } of due) {
      if (!isBinned(part)) {
        this.#drain();
        this.#state.apply(part);
      } else if (!this.#bins.add(part)) this.#drain();
    }
  }

  #drain(): void {
    for (const { part } of this.#bins.drain()) if (part) this.#state.apply(outOfArena(part));
  }

  #chunksAt(progress: Progress): Iterable<Answers> {
    if (progress.hasEnded) this.#drain();
    return this.#peek && progress.hasEnded ? this.#peek(progress) : this.#state.advance(progress);
  }

  #answersAt(progress: Progress): Iterable<Answers> {
    if (!this.#encoder) return this.#chunksAt(progress);
    if (progress.hasEnded && this.#bins.areMany) return this.#finishByKeyGroup(this.#encoder, progress);
    return this.#encoder.encode(this.#chunksAt(progress));
  }

  /** Takes each key group from its rows to its text in a state of its own, which fits in the cache. Then merges the text. */
  *#finishByKeyGroup(encoder: Encoder, progress: Progress): Generator<Answers> {
    const snapshots = this.#state.snapshot();
    const runs: Encoded[][] = [];
    for (const { keyGroup, part } of this.#bins.drain()) {
      const saved = snapshots[keyGroup];
      if (!part && !saved) continue;
      const state = this.#stage.createState(saved ? [saved] : []);
      if (part) state.apply(part);
      encoder.forgetHeader();
      runs.push([...encoder.encode(state.advance(progress))]);
      this.tallies.push(state.tallies ?? {});
    }
    // As among owners, any one may have the first answer, so all have to choose the same columns.
    if (new Set(runs.flat().map(({ header }) => JSON.stringify(header))).size > 1) throw new UnknownField();
    while (runs.some(({ length }) => length > 0)) yield mergeLines(runs, true);
  }
}
