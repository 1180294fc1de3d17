import { withoutArena } from '../protocol/columns/arena.ts';
import { Script, createContext } from 'node:vm';
import { DataError } from '../protocol/errors.ts';

let runner: { readonly script: Script; readonly context: { work?: () => unknown } } | undefined;

/** Does `work`, but stops it if it takes longer. Nothing else can interrupt a regular expression that backtracks. */
export function within<T>(seconds: number | undefined, work: () => T): T {
  if (seconds === undefined) return work();
  const { script, context } = (runner ??= { script: new Script('work()'), context: createContext({}) });
  context.work = work;
  try {
    // Work that is stopped runs no `finally`, so the arena that it was filling has to be left from out here.
    return withoutArena(
      () => script.runInContext(context, { timeout: Math.ceil(1000 * seconds), displayErrors: false }) as T,
    );
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new DataError(`One step of the query took more than ${seconds} s, and held up the others. Make it simpler.`);
  } finally {
    delete context.work;
  }
}
