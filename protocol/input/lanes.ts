/** Four bytes at a time, as the lanes of a little-endian word. V8 takes as long to load one byte as to load four. */

/** 0x80 in each lane where the two words are equal, and 0 in the others. */
export const lanesEqual = (a: number, b: number): number => {
  const difference = a ^ b;
  return ~(((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference | 0x7f7f7f7f);
};

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
