import { readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Turns } from '../waiting/turns.ts';
import { damage, numbersOf } from './frames.ts';

export type LogFiles = ReturnType<typeof logFilesIn>;

/** The files of a segmented log. Each is called `kind-NUMBER`, for the number of its first entry. */
export function logFilesIn(folder: string, kind: 'journal' | 'log') {
  const unwanted: number[] = [];
  const removals = new Turns();
  const path = (first: number): string => join(folder, `${kind}-${first}`);

  /** The oldest first, so that a crash leaves no gap. A large file takes the system too long for this thread to wait. */
  async function removeUnwanted(): Promise<void> {
    for (; unwanted.length > 0; unwanted.shift()) await rm(path(unwanted[0]), { force: true });
  }

  return {
    folder,
    path,
    list: (): number[] => numbersOf(kind, readdirSync(folder)),
    refusal: (problem: string): Error => damage(`The ${kind} in ${folder} ${problem}`),
    /** What cannot be removed now is tried again the next time. */
    remove(firsts: Iterable<number>): void {
      unwanted.push(...firsts);
      removals.take(removeUnwanted).catch(() => {});
    },
    removed: (): Promise<unknown> => removals.idle,
  };
}
