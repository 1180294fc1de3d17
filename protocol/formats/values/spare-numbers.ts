/**
 * Columns of numbers that are used again for later batches. Left to the collector, they pile up to some 100 MB a thread,
 * and cost page faults and full collections. No one has to give a column back.
 */

const MOST_SPARE = 16;
/** Lengths are rounded up to this, so that batches of about one size can share. Shorter columns are not worth keeping. */
const STEP = 8192;

const spare: Float64Array[] = [];
const lent = new WeakSet<Float64Array>();

/** At least `length` numbers, which are whatever was left there. */
export function roomForNumbers(length: number): Float64Array {
  if (length < STEP) return new Float64Array(length);
  const at = spare.findIndex((room) => room.length >= length && room.length <= 2 * length);
  return at < 0 ? new Float64Array(Math.ceil(length / STEP) * STEP) : spare.splice(at, 1)[0];
}

/** The start of such room, as a column that may be given back. */
export function lendNumbers(room: Float64Array, length: number): Float64Array {
  const column = room.subarray(0, length);
  if (room.length >= STEP) lent.add(column);
  return column;
}

/** For whoever is the last to use a column. Nothing happens unless it is one that was lent, and the whole of that. */
export function giveBackNumbers(column: Float64Array | undefined): void {
  if (!column || !lent.delete(column)) return;
  if (spare.push(new Float64Array(column.buffer)) > MOST_SPARE) spare.shift();
}
