/** The two earliest and the two latest distinct times. Those that there are not lie at infinity. */
export type Span = {
  readonly first: number;
  readonly second: number;
  readonly secondLast: number;
  readonly last: number;
};

export const NO_SPAN: Span = { first: Infinity, second: Infinity, secondLast: -Infinity, last: -Infinity };

/** NaN is passed over. */
export function spanOf(times: Float64Array): Span {
  let { first, second, secondLast, last } = NO_SPAN;
  for (let row = 0; row < times.length; row++) {
    const time = times[row];
    if (time < second && time !== first) {
      second = Math.max(first, time);
      first = Math.min(first, time);
    }
    if (time > secondLast && time !== last) {
      secondLast = Math.min(last, time);
      last = Math.max(last, time);
    }
  }
  return { first, second, secondLast, last };
}

export function spanOfSorted(times: Float64Array): Span {
  if (times.length === 0) return NO_SPAN;
  const [first, last] = [times[0], times[times.length - 1]];
  const second = times[countUpTo(times, first, true)] ?? Infinity;
  return { first, second, secondLast: times[countUpTo(times, last, false) - 1] ?? -Infinity, last };
}

export function joinSpans(a: Span, b: Span): Span {
  return spanOf(Float64Array.from([...Object.values(a), ...Object.values(b)].filter(Number.isFinite)));
}

/** How many of the sorted times are before `time`, or with `orAt`, not after it. */
export function countUpTo(times: Float64Array | Int32Array, time: number, orAt: boolean): number {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] < time || (orAt && times[middle] === time)) low = middle + 1;
    else high = middle;
  }
  return low;
}

const bits = new BigInt64Array(1);
const double = new Float64Array(bits.buffer);

/** The least number above `time`, which turns "up to" into "before". */
export function justAfter(time: number): number {
  if (!Number.isFinite(time)) return time;
  double[0] = time + 0;
  bits[0] += time >= 0 ? 1n : -1n;
  return double[0];
}
