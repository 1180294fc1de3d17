/** Bytes as they arrived, not joined. */
export type Pieces = readonly Uint8Array[];

export const lengthOf = (pieces: Pieces): number => pieces.reduce((sum, { length }) => sum + length, 0);

/** Moves as many bytes as fit from the front of the queue, and says how many that was. */
export function drain(queue: Uint8Array[], into: Uint8Array): number {
  let [filled, emptied] = [0, 0];
  while (emptied < queue.length && filled < into.length) {
    const part = queue[emptied].subarray(0, into.length - filled);
    into.set(part, filled);
    filled += part.length;
    if (part.length === queue[emptied].length) emptied++;
    else queue[emptied] = queue[emptied].subarray(part.length);
  }
  queue.splice(0, emptied);
  return filled;
}
