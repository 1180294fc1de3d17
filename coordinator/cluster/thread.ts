import { createRequire } from 'node:module';
import { Piscina } from 'piscina';

/** Piscina has no affinity, so each thread is a pool by itself. Its tasks are long, and share the thread. */
export function startThread(entry: '#thread' | '#task-slot'): Piscina {
  return new Piscina({
    filename: createRequire(import.meta.url).resolve(entry),
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: Infinity,
    atomics: 'disabled',
    recordTiming: false,
    execArgv: [],
  });
}
