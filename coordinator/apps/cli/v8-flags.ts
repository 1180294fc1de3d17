/**
 * Every worker compiles its hot functions anew, which in a run of a second or two is a quarter of all the work. These flags
 * change how soon and where V8 does that, and when it first collects, and no result. They are for the V8 of Node 20, and
 * for a process of our own.
 */
import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Cluster } from '../../api/cluster.ts';
import { checkedCount } from '../../cluster/threads.ts';

/** How long threads take to read their flags, and then, once they answer, to load a verb. One that is late is only slower. */
const [START_MS, LOAD_MS] = [2, 20];

/** V8 takes no saved bytecode under other flags than the usual ones, so each is set only for as long as it has to be, or late. */
export async function startTuned(isStream: boolean, workers = checkedCount(undefined)): Promise<Cluster> {
  if (!process.versions.v8.startsWith('11.') || workers < availableParallelism()) return Cluster.start({ workers });
  // With a worker on every core, a compiler in the background only keeps them running slow code while it waits for one.
  // A heap with a low first limit is collected in full as soon as the worker has loaded. For a stream, memory matters more.
  setFlagsFromString(`--no-concurrent-recompilation --initial-old-space-size=${isStream ? 0 : 128}`);
  const starting = Cluster.start({ workers });
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, START_MS);
  setFlagsFromString('--concurrent-recompilation --initial-old-space-size=0');

  const cluster = await starting;
  // What runs once a batch is not worth compiling.
  const optimizeLess = (): void => setFlagsFromString('--interrupt-budget=300000 --no-turbo-loop-peeling');
  cluster.stats().then(
    () => setTimeout(optimizeLess, LOAD_MS).unref(),
    () => {},
  );
  return cluster;
}
