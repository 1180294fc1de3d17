import type { Progress } from '../../operators/operator.ts';
import { joinPeriods, type Period } from '../../operators/shared/windows/period.ts';
import { NO_SPAN, joinSpans, type Span } from '../../operators/shared/windows/span.ts';
import type { Timeline } from '../../operators/shared/windows/timeline.ts';
import { DataError } from '../../protocol/errors.ts';
import type { ClockReading, LoadOrder, Timed } from '../../workers/actor.ts';
import { describeStray, joinStretches, type Fence, type Stretch } from '../../workers/stretches.ts';
import type { ClockState, Pace } from '../checkpoint/checkpoint.ts';

/** A whole input has rows that are too far from the others. An attempt with these fences, by source, finds them, to name or to skip. */
export class Strays extends DataError {
  readonly fences: readonly (Fence | null)[];

  constructor(message: string, fences: Strays['fences']) {
    super(message);
    this.fences = fences;
  }
}

/** One source's watermark, `now`, and what its times have shown. */
export class Clock {
  readonly pace: Pace;
  span: Span = NO_SPAN;
  period: Period | undefined;
  now = -Infinity;
  hasEnded = false;
  stretches: readonly Stretch[] = [];
  fence: Fence | undefined;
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
    return Object.assign(new Clock(this.pace, this.#lateness, this.#longestJump, this.#timeline), this.state);
  }

  get state(): ClockState {
    return { span: this.span, period: this.period, now: this.now, hasEnded: this.hasEnded, stretches: this.stretches };
  }

  get reading(): Omit<ClockReading, 'ceiling'> {
    return { latest: this.span.last, lateness: this.#lateness, clock: this.now, longestJump: this.#longestJump };
  }

  /** Whether a batch with these times could have a row that is too far ahead. */
  mayJumpIn({ first, last }: Span): boolean {
    return last - Math.min(first, this.span.last > -Infinity ? this.span.last : first) > this.#longestJump;
  }

  /**
   * What a worker needs to load a batch. One that is loaded again after a checkpoint is not screened again, so a fence
   * keeps out the rows that were too far ahead: the checkpoint's span has all the others.
   */
  termsFor(saved: Span | undefined, latestDate = Infinity): Pick<LoadOrder, 'fence' | 'longestJump'> {
    const ceiling = this.#timeline?.isDated ? latestDate : Infinity;
    if (saved) return { fence: { first: saved.first, last: Math.min(saved.last, ceiling) } };
    const isCharted = this.pace !== 'live' && this.#longestJump < Infinity;
    return { fence: this.fence, longestJump: isCharted ? this.#longestJump : undefined };
  }

  /** Takes in the stretches of one more batch. False while there is a jump, which later rows may yet fill. */
  chart(stretches: readonly Stretch[]): boolean {
    this.stretches = joinStretches(this.stretches.concat(stretches), this.#longestJump);
    return this.stretches.length <= 1;
  }

  /** To be asked when no more rows will come. */
  get strays(): { readonly problem: string; readonly fence: Fence } | undefined {
    const [fence, other] = this.stretches;
    return other && this.#timeline && { problem: `${describeStray(other.first, this.#timeline)}.`, fence };
  }

  /** Takes in the times of one more batch. */
  see({ span, period }: Timed): void {
    const before = this.span.last;
    this.span = joinSpans(this.span, span);
    this.period = joinPeriods(this.period, period);
    const { last } = this.span;
    if (this.pace === 'optimistic') this.now = before;
    if (last > before) this.moveTo(this.#timeline?.add(last, -this.#lateness) ?? last);
  }

  /** Only a live clock can be moved, and only forward. Infinity is the end of any source. */
  moveTo(time: number): void {
    if (time === Infinity) this.hasEnded = true;
    else if (this.pace === 'live') this.now = Math.max(this.now, time);
  }
}

/** A query's watermark is the least of those of its sources that have not ended. */
export const watermarkOf = (clocks: readonly Clock[]): number =>
  Math.min(...clocks.map(({ now, hasEnded }) => (hasEnded ? Infinity : now)));

export function progressAt(clocks: readonly Clock[], clock: number): Progress {
  const span = clocks.map((each) => each.span).reduce((all, own) => joinSpans(all, own));
  return { clock, span, period: clocks[0].period, hasEnded: false };
}

export function finalProgress(clocks: readonly Clock[]): Progress {
  const strays = clocks.map((clock) => clock.strays);
  const first = strays.find((each) => each !== undefined);
  const fences = strays.map((each, source) => each?.fence ?? clocks[source].fence ?? null);
  if (first) throw new Strays(first.problem, fences);
  return { ...progressAt(clocks, Math.max(...clocks.flatMap(({ now, span }) => [now, span.last]))), hasEnded: true };
}
