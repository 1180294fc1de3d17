import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ManyworldsError } from '../protocol/errors.ts';

/** V8 ends the whole process when one heap is full, so a query is stopped well before that. */
const HEAP_SHARE = 0.8;
/** The part of a heap's limit that is for new objects, and so is no room for state. */
const NURSERY_BYTES = 48 << 20;
const CHECK_MS = 20;

let collect: (() => void) | undefined;

/** A check that throws once this thread has grown by more than `most` bytes. Typed arrays count, which V8's limits leave out. */
export function memoryGuard(most: number): () => void {
  const ceiling = usedBytes() + most;
  let checkAt = 0;
  return () => {
    if (performance.now() < checkAt) return;
    // What looks like too much may be garbage.
    if (excessOver(ceiling)) collectGarbage();
    const excess = excessOver(ceiling);
    checkAt = performance.now() + CHECK_MS;
    if (excess) throw new ManyworldsError(`${excess} A shorter WITHIN, or fewer cells or partitions, needs less.`);
  };
}

function excessOver(ceiling: number): string | undefined {
  const { used_heap_size: heap, heap_size_limit: limit } = getHeapStatistics();
  if (heap > HEAP_SHARE * (limit - NURSERY_BYTES))
    return `A worker's heap is nearly full, at ${Math.round(heap / 2 ** 20)} MB. More --workers have more room.`;
  return usedBytes() > ceiling ? 'The query needs more memory than --max-memory allows.' : undefined;
}

function usedBytes(): number {
  const { used_heap_size: heap, external_memory: buffers } = getHeapStatistics();
  return heap + buffers;
}

function collectGarbage(): void {
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as () => void;
  // Buffers are counted as free only by the collection after the one that frees them.
  collect();
  collect();
}
