import { decompressFrameSync } from 'lz4-napi';
import { bufferFrom } from '../values/rows.ts';

const LARGEST_BLOCK = 4 << 20;
const LARGEST_RATIO = 255;

/** The most that an LZ4 frame could unpack to, going by the sizes of its blocks. */
function mostBytesIn(frame: Buffer): number {
  const flags = frame[4];
  const blockSize = 1 << (8 + 2 * ((frame[5] >> 4) & 7));
  let [at, most] = [7 + (flags & 8) + 4 * (flags & 1), 0];
  for (let size; (size = frame.readUInt32LE(at) & 0x7fffffff) > 0; at += 4 + size + (flags & 16) / 4)
    most += Math.min(blockSize, LARGEST_RATIO * size);
  return at + 4 + (flags & 4) === frame.length ? most : Infinity;
}

/** The library takes no limit, so a frame that could be far longer than it should is refused first. */
export function decompressLz4(bytes: Uint8Array, length: number): Uint8Array {
  const frame = bufferFrom(bytes);
  const unpacked = mostBytesIn(frame) <= 2 * length + LARGEST_BLOCK ? decompressFrameSync(frame) : undefined;
  if (unpacked?.length !== length) throw new RangeError('an LZ4 frame is not of its stated length');
  // The library's memory cannot be handed to another thread.
  return new Uint8Array(unpacked);
}
