/** Timing side by side, on tinybench. */
import { Bench } from 'tinybench';
import { median } from '../dist/coordinator/apps/bench/scaling.js';

export { median };

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

/** `BENCH_SCALE=0.01` shrinks every input, to see that the benchmarks run and that the answers agree. */
export const scaled = (size: number): number => Math.ceil(size * Number(process.env.BENCH_SCALE ?? 1));

/** `npm run bench:quick` wants no times, so each contender runs once. */
const IS_QUICK = process.env.BENCH_QUICK === '1';

/** Each contender's median time in milliseconds, after a warm-up. They take turns, so that a noisy spell hits all alike. */
export async function race<Name extends string>(
  contenders: Record<Name, () => unknown>,
  rounds = ROUNDS,
): Promise<Record<Name, number>> {
  const names = Object.keys(contenders) as Name[];
  const times = names.map((): number[] => []);
  for (let round = IS_QUICK ? rounds : 0; round <= rounds; round++) {
    const bench = new Bench({ iterations: 1, time: 0, warmup: false, throws: true });
    for (const name of names) bench.add(name, contenders[name], { async: true });
    for (const [at, { result }] of (await bench.run()).entries()) {
      if (round > 0 && result.state === 'completed') times[at].push(result.latency.mean);
    }
  }
  return Object.fromEntries(names.map((name, at) => [name, median(times[at])])) as Record<Name, number>;
}

export const figure = (number: number): string =>
  Number(number.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 6 });

export const rate = (rows: number, milliseconds: number): string => `${figure(rows / milliseconds / 1000)} M rows/s`;

/** A measured figure beside its target, and whether it meets it. */
export function verdict(measured: number, comparison: '≥' | '≤', target: number, unit = '×'): string[] {
  const isMet = comparison === '≥' ? measured >= target : measured <= target;
  return [`${figure(measured)}${unit}`, `${comparison} ${figure(target)}${unit}`, isMet ? 'met' : 'MISSED'];
}

/** A Markdown table, ready for the docs. */
export function printTable(title: string, header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((name, at) => Math.max(name.length, ...rows.map((row) => (row[at] ?? '').length)));
  const line = (cells: readonly string[]): string =>
    `| ${widths.map((width, at) => (cells[at] ?? '').padEnd(width)).join(' | ')} |`;
  console.log(
    [`\n${title}\n`, line(header), line(widths.map((width) => '-'.repeat(width))), ...rows.map(line)].join('\n'),
  );
}
