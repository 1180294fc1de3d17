import type { Stage, Answers, Progress, State } from '../operators/operator.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import { outOfArena, type Table } from '../protocol/columns/columns.ts';
import type { Yield } from './actor.ts';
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
  readonly #peek: State['peek'];
  readonly #encoder: Encoder | undefined;
  #waiting: { readonly segment: number; readonly part: Table }[] = [];
  #answers: Iterator<Answers> = [][Symbol.iterator]();
  /** Those of its state, and of the key groups that it has finished apart. */
  tallies: readonly State['tallies'][];

  constructor(stage: Stage, snapshots: readonly Table[], maxMemory: number, isCopy: boolean, encoder?: Encoder) {
    const state = (this.#state = stage.createState(snapshots));
    this.#stage = stage;
    this.#bins = new Bins(stage, Math.min(MOST_BINNED_BYTES, maxMemory / 4));
    this.#encoder = encoder;
    this.#peek = isCopy ? state.peek?.bind(state) : undefined;
    this.tallies = [state.tallies];
  }

  snapshot(): (Table | undefined)[] {
    this.#drain();
    return this.#state.snapshot();
  }

  accept(segment: number, part: Table): void {
    this.#waiting.push({ segment, part });
  }

  /** What it gives has to be read to its end. */
  produce(through: number, progress: Progress): Iterable<Answers> {
    this.#apply(through);
    if (progress.hasEnded) this.#drain();
    return this.#peek && progress.hasEnded ? this.#peek(progress) : this.#state.advance(progress);
  }

  advance(through: number, progress: Progress): Omit<Yield, 'tallies'> {
    const encoder = this.#encoder;
    this.#apply(through);
    if (encoder && progress.hasEnded && this.#bins.areMany) this.#answers = this.#finishApart(encoder, progress);
    else {
      const chunks = this.produce(through, progress);
      this.#answers = (encoder?.encode(chunks) ?? chunks)[Symbol.iterator]();
    }
    // A copy that will be peeked at gives no other answers.
    if (this.#peek && !progress.hasEnded) while (!this.#answers.next().done);
    return this.more();
  }

  more(): Omit<Yield, 'tallies'> {
    const chunks: Answers[] = [];
    let isLast = false;
    for (let size = 0; size < YIELD_BYTES && !isLast;) {
      const next = this.#answers.next();
      if (next.done) isLast = true;
      else size += sizeOf(chunks[chunks.push(next.value) - 1]);
    }
    return { chunks, isLast };
  }

  #apply(through: number): void {
    const waiting = this.#waiting.toSorted((a, b) => a.segment - b.segment);
    this.#waiting = waiting.filter(({ segment }) => segment > through);
    for (const { part } of waiting.filter(({ segment }) => segment <= through)) {
      if (!isBinned(part) || !this.#bins.add(part)) this.#drain();
      if (!isBinned(part)) this.#state.apply(part);
    }
  }

  #drain(): void {
    for (const part of this.#bins.drain()) if (part) this.#state.apply(outOfArena(part));
  }

  /** Takes each key group from its rows to its text while it is in the cache, and then merges the text. */
  *#finishApart(encoder: Encoder, progress: Progress): Generator<Answers> {
    const snapshots = this.#state.snapshot();
    let runs: Encoded[][] = [];
    for (const part of this.#bins.drain()) {
      const saved = snapshots[runs.length];
      const state = this.#stage.createState(saved ? [saved] : []);
      if (part) state.apply(part);
      runs.push(part || saved ? [...encoder.encode(state.advance(progress))] : []);
      this.tallies = [...this.tallies, state.tallies];
    }
    while ((runs = runs.filter(({ length }) => length > 0)).length > 0) yield mergeLines(runs, true);
  }
}
