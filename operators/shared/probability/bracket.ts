/** The roughest first. */
export const METHODS = [
  'estimated',
  'grid',
  'student',
  'cantelli',
  'berry-esseen',
  'bernstein',
  'fourier',
  'conditioned',
  'exact',
] as const;

export type Method = (typeof METHODS)[number];

export type Found<T> = { readonly value: T; readonly method: Method };

/** A probability that lies in [`low`, `high`], a best guess of it, and the method that gave them. */
export interface Bracket {
  readonly low: number;
  readonly estimate: number;
  readonly high: number;
  readonly method: Method;
}

export const UNKNOWN: Bracket = { low: 0, estimate: 0.5, high: 1, method: 'cantelli' };

export function exactly(probability: number, method: Method = 'exact'): Bracket {
  const estimate = Math.min(1, Math.max(0, probability));
  return { low: estimate, estimate, high: estimate, method };
}

export function widthOf({ low, high }: Bracket): number {
  return high - low;
}

/** What two brackets of one probability say together. */
export function narrowed(known: Bracket, next: Bracket): Bracket {
  if (next.low === next.high) return next;
  const low = Math.max(known.low, next.low);
  const high = Math.max(low, Math.min(known.high, next.high));
  const { method } = Math.min(1, next.high) - Math.max(0, next.low) < widthOf(known) ? next : known;
  return { low, estimate: Math.min(high, Math.max(low, next.estimate)), high, method };
}

/** Work is counted in steps of a few nanoseconds, never in time, so that answers repeat. */
export interface Effort {
  steps: number;
}
