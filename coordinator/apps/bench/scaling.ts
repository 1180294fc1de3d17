import { ManyworldsError, plural, quoted } from '../../../protocol/errors.ts';
import { Cluster } from '../../api/cluster.ts';
import type { Trial } from './families.ts';

const ROUNDS = 5;
/** Sums are added up in an order that depends on the workers. */
const TOLERANCE = 1e-6;

export interface Timing {
  readonly workers: number;
  readonly answers: number;
  readonly seconds: number;
  /** Against one worker. */
  readonly speedUp: number;
}

/** 1, 2, 4, … and `most` itself. */
export function workerCounts(most: number): number[] {
  return Array.from({ length: Math.ceil(Math.log2(most)) + 1 }, (_, power) => Math.min(most, 2 ** power));
}

export function median(numbers: readonly number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? NaN;
}

/** Whether two answers are the same, but for rounding. */
export function agree(a: unknown, b: unknown): boolean {
  if (typeof a === 'number' && typeof b === 'number') return Math.abs(a - b) <= TOLERANCE * Math.max(1, Math.abs(a));
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const [ours, theirs] = [Object.entries(a), Object.entries(b)];
  return (
    ours.length === theirs.length &&
    ours.every(([name, value], at) => name === theirs[at][0] && agree(value, theirs[at][1]))
  );
}

async function run(cluster: Cluster, trial: Trial, see: (answers: object[]) => void): Promise<number> {
  const start = performance.now();
  const query = await cluster.query(trial.text, trial.options);
  void query.consume(trial.source);
  for await (const answers of query.batches()) see(answers);
  return (performance.now() - start) / 1000;
}

/** The warm-up's answers are checked against those of the first count, which must be 1. */
export async function* timings(trial: Trial, counts: readonly number[]): AsyncGenerator<Timing> {
  // As text, they cost the collector nothing while the later runs are timed.
  const expected: string[] = [];
  let alone = NaN;
  for (const workers of counts) {
    const differ = (how: string): Error =>
      new ManyworldsError(
        `The answers on ${plural(workers, 'worker')} are not those on one: ${how}. This is a fault in manyworlds.`,
      );
    const cluster = await Cluster.start({ workers });
    try {
      let answers = 0;
      await run(cluster, trial, (batch) => {
        for (const answer of batch) {
          if (workers === 1) expected.push(JSON.stringify(answer));
          else if (!agree(answer, JSON.parse(expected[answers] ?? 'null')))
            throw differ(`number ${answers + 1} is ${quoted(answer)}`);
          answers++;
        }
      });
      if (answers !== expected.length) throw differ(`there are ${answers}, not ${expected.length}`);
      const times: number[] = [];
      while (times.length < ROUNDS) times.push(await run(cluster, trial, () => {}));
      const seconds = median(times);
      if (workers === 1) alone = seconds;
      yield { workers, answers, seconds, speedUp: alone / seconds };
    } finally {
      await cluster.close();
    }
  }
}
