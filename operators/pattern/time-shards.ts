/**
 * Shares out a stream that has no key. Time is cut into shards of many windows, and a match is found in the shard of
 * its last row; so the rows of a shard's last window also go, mute, to the next.
 */
import type { Coded } from '../../protocol/columns/columns.ts';
import { MUTE } from './marks.ts';

const WINDOWS_A_SHARD = 32;
/** Shards this far apart cannot bear on one another, so they may share a name. Part of the stored format. */
const NAMES = Array.from({ length: 256 }, (_, name) => name);

/** Some rows of a batch, in order, each perhaps twice. */
export interface Selection {
  readonly rows: Int32Array;
  readonly marks: Int32Array;
  readonly keys: readonly Coded[];
}

export function shardByTime({ rows, marks }: Selection, times: Float64Array, window: number): Selection {
  const length = WINDOWS_A_SHARD * window;
  // A little more than the window, against rounding.
  const reach = 1.01 * window;
  const shardOf = (time: number): number => Math.floor(time / length);
  let count = rows.length;
  for (let i = 0; i < rows.length; i++) count += +(shardOf(times[rows[i]] + reach) !== shardOf(times[rows[i]]));

  const sharded = { rows: new Int32Array(count), marks: new Int32Array(count), codes: new Uint8Array(count) };
  for (let i = 0, at = 0; i < rows.length; i++) {
    const shard = shardOf(times[rows[i]]);
    const copies = +(shardOf(times[rows[i]] + reach) !== shard);
    for (let copy = 0; copy <= copies; copy++, at++) {
      sharded.rows[at] = rows[i];
      sharded.marks[at] = marks[i] | (copy * MUTE);
      sharded.codes[at] = shard + copy;
    }
  }
  return { rows: sharded.rows, marks: sharded.marks, keys: [{ codes: sharded.codes, values: NAMES }] };
}
