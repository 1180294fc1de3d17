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
  readonly #timeline: Timeline | undefined;

  constructor(pace: Pace, lateness: number, timeline: Timeline | undefined) {
    this.pace = pace;
    this.#lateness = lateness;
    this.#timeline = timeline;
  }

  copy(): Clock {
    return Object.assign(new Clock(this.pace, this.#lateness, this.#timeline), { span: this.span, now: this.now });
  }

  get reading(): ClockReading {
    return { latest: this.span.last, lateness: this.#lateness, clock: this.now };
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
