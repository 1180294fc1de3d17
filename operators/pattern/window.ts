import type { Timeline } from '../shared/windows/timeline.ts';

/** Far more than `Timeline.add` ever rounds by, as a share of the times' size. */
const ROUNDING = 1e-12;

/** How long a match may take. */
export class Window {
  readonly length: number;
  readonly #timeline: Timeline;

  constructor(timeline: Timeline, length: number) {
    this.#timeline = timeline;
    this.length = length;
  }

  /** The first time that is too late for a match that starts at `start`. */
  endOf(start: number): number {
    return this.#timeline.add(start, this.length);
  }

  /** Adding decimal fractions exactly is slow, so it is left for the close calls. */
  hasEnded(start: number, now: number): boolean {
    if (this.length === Infinity) return false;
    const excess = now - start - this.length;
    if (Math.abs(excess) > ROUNDING * (Math.abs(start) + this.length)) return excess > 0;
    return now > start && now >= this.endOf(start);
  }
}
