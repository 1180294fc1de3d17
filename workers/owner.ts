import type { Answers, Progress, State } from '../operators/operator.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import type { Table } from '../protocol/columns/columns.ts';
import type { Yield } from './actor.ts';
import type { Encoder } from './encoder.ts';

/** Answers leave in messages of about this many bytes, so that a long stretch of them needs little memory. */
const YIELD_BYTES = 1 << 19;

/**
 * A worker's key groups of one stage. Parts arrive in any order and wait; the state changes only in `advance`,
 * so that between two of those every owner has seen the same segments.
 */
export class Owner {
  readonly #state: State;
  readonly #peek: State['peek'];
  readonly #encoder: Encoder | undefined;
  #waiting: { readonly segment: number; readonly part: Table }[] = [];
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
    this.#waiting.push({ segment, part });
  }

  get tallies(): Readonly<Record<string, number>> {
    return this.#state.tallies ?? {};
  }

  /** What it gives has to be read to its end. */
  produce(through: number, progress: Progress): Iterable<Answers> {
    const waiting = this.#waiting.toSorted((a, b) => a.segment - b.segment);
    this.#waiting = waiting.filter(({ segment }) => segment > through);
    for (const { segment, part } of waiting) if (segment <= through) this.#state.apply(part);
    return this.#peek && progress.hasEnded ? this.#peek(progress) : this.#state.advance(progress);
  }

  advance(through: number, progress: Progress): Omit<Yield, 'tallies'> {
    const chunks = this.produce(through, progress);
    this.#answers = (this.#encoder?.encode(chunks) ?? chunks)[Symbol.iterator]();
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
}
