import type { Answers, Progress, State } from '../operators/operator.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import type { Table } from '../protocol/columns/columns.ts';
import type { Yield } from './actor.ts';
import type { Encoder } from './encoder.ts';

/** Answers leave in messages of about this many bytes, so that a long stretch of them needs little memory. */
const YIELD_BYTES = 1 << 20;

/**
 * A worker's key groups of one query. Parts arrive in any order and wait; the state changes only in `advance`,
 * so that between two of those every owner has seen the same segments.
 */
export class Owner {
  readonly #state: State;
  readonly #peek: State['peek'];
  readonly #encoder: Encoder | undefined;
  readonly #waiting = new Map<number, Table>();
  #answers: Iterator<Answers> = [][Symbol.iterator]();

  constructor(state: State, isCopy: boolean, encoder?: Encoder) {
    this.#encoder = encoder;
    this.#state = state;
    this.#peek = isCopy ? state.peek?.bind(state) : undefined;
  }

  snapshot(): (Table | undefined)[] {
    return this.#state.snapshot();
  }

  accept(segment: number, part: Table): void {
    this.#waiting.set(segment, part);
  }

  advance(through: number, progress: Progress): Yield {
    for (const [segment, part] of [...this.#waiting].toSorted(([a], [b]) => a - b)) {
      if (segment > through) break;
      this.#waiting.delete(segment);
      this.#state.apply(part);
    }
    const answers = this.#peek && progress.hasEnded ? this.#peek(progress) : this.#state.advance(progress);
    this.#answers = answers[Symbol.iterator]();
    // A copy that will be peeked at gives no other answers.
    if (this.#peek && !progress.hasEnded) while (!this.#answers.next().done);
    return this.more();
  }

  more(): Yield {
    const [chunks, encoder] = [[] as Answers[], this.#encoder];
    let isLast = false;
    for (let size = 0; size < YIELD_BYTES && !isLast;) {
      const next = this.#answers.next();
      if (next.done) isLast = true;
      else size += encoder ? encoder.add(next.value) : sizeOf(chunks[chunks.push(next.value) - 1]);
    }
    return { chunks: encoder?.take() ?? chunks, isLast, tallies: (isLast && this.#state.tallies) || {} };
  }
}
