/** Four bytes at a time, as the lanes of a little-endian word. V8 takes as long to load one byte as to load four. */

/** The word that has this byte in every lane. */
export const everyLane = (byte: number): number => Math.imul(byte, 0x01010101);

/** 0x80 in each lane where the two words are equal, and 0 in the others. */
export const lanesEqual = (a: number, b: number): number => {
  const difference = a ^ b;
  return ~(((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference | 0x7f7f7f7f);
};

/** These two take what `lanesEqual` gives. */
export const firstLane = (flags: number): number => 3 - (Math.clz32(flags & -flags) >> 3);
export const countLanes = (flags: number): number => Math.imul(flags >>> 7, 0x01010101) >>> 24;

export function viewOf(bytes: ArrayBufferView): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
