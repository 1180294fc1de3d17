import { NO_SPAN, joinSpans, type Span } from '../operators/front/span.ts';
import type { Progress } from '../operators/operator.ts';
import type { Timeline } from '../operators/time/timeline.ts';
import type { ClockReading } from '../workers/actor.ts';

/**
 * How a run comes to know that no earlier row will follow.
 * - `live`: by decree. The clock is the latest time less the lateness, and a row behind it is late.
 * - `hopeful`: it takes a file to be in order, give or take a batch, and starts again if it is not.
 * - `patient`: it waits for the end of the input.
 */
export type Pace = 'live' | 'hopeful' | 'patient';

export class Clock {
  readonly pace: Pace;
  span: Span = NO_SPAN;
  now = -Infinity;
  readonly #lateness: number;
  readonly #longestJump: number;
  readonly #timeline: Timeline | undefined;

  constructor(pace: Pace, lateness: number, longestJump: number, timeline: Timeline | undefined) {
    this.#longestJump = longestJump;
    this.pace = pace;
    this.#lateness = lateness;
    this.#timeline = timeline;
  }

  copy(): Clock {
    return Object.assign(new Clock(this.pace, this.#lateness, this.#longestJump, this.#timeline), {
      span: this.span,
      now: this.now,
    });
  }

  get reading(): ClockReading {
    return { latest: this.span.last, lateness: this.#lateness, clock: this.now, longestJump: this.#longestJump };
  }

  /** Whether a batch with these times could have a row that is too far ahead. */
  mayJumpIn({ first, last }: Span): boolean {
    return last - Math.min(first, this.span.last > -Infinity ? this.span.last : first) > this.#longestJump;
  }

  /** For a whole input of that many rows: a time at one of its ends that lies too far from the others. */
  outlier(rows: number): number | undefined {
    const { first, second, secondLast, last } = this.span;
    if (!(first < last)) return undefined;
    if (last - secondLast > this.#longestJump || last - first > this.#longestJump * rows) return last;
    return second - first > this.#longestJump ? first : undefined;
  }

  /** Takes in the times of one more batch. */
  see(span: Span): void {
    const before = this.span.last;
    this.span = joinSpans(this.span, span);
    const { last } = this.span;
    if (this.pace === 'hopeful') this.now = before;
    if (last > before) this.moveTo(this.#timeline?.add(last, -this.#lateness) ?? last);
  }

  /** Only a live clock can be moved, and only forward. */
  moveTo(time: number): void {
    if (this.pace === 'live') this.now = Math.max(this.now, time);
  }

  progressAt(clock: number): Progress {
    return { clock, span: this.span, hasEnded: false };
  }

  get final(): Progress {
    return { clock: Math.max(this.now, this.span.last), span: this.span, hasEnded: true };
  }
}
