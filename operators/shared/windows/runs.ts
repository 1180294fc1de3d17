/** Sets of whole numbers, as the start and the end of each run [start, end). The runs rise, and no two touch. */
export type Runs = Float64Array;

export const NO_RUNS: Runs = new Float64Array(0);

/** Adds a run that starts no earlier than the last one of `runs` does. */
export function appendRun(runs: number[], start: number, end: number): void {
  if (start <= runs[runs.length - 1]) runs[runs.length - 1] = Math.max(runs[runs.length - 1], end);
  else runs.push(start, end);
}

export function runsFrom(numbers: Iterable<number>): Runs {
  const runs: number[] = [];
  for (const number of Float64Array.from(numbers).sort()) appendRun(runs, number, number + 1);
  return Float64Array.from(runs);
}

export function unionOfRuns(a: Runs, b: Runs): Runs {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  const runs: number[] = [];
  for (let [i, j] = [0, 0]; i < a.length || j < b.length;) {
    if (j === b.length || a[i] < b[j]) appendRun(runs, a[i++], a[i++]);
    else appendRun(runs, b[j++], b[j++]);
  }
  return Float64Array.from(runs);
}
