/** Numbers that differ by less than this share of their size differ only by rounding. */
export const TIE = 1e-9;

/** Two whole numbers that differ are not tied, however long they are. */
export function areTied(a: number, b: number): boolean {
  if (Number.isSafeInteger(a) && Number.isSafeInteger(b)) return a === b;
  return Math.abs(a - b) <= TIE * Math.min(Math.abs(a), Math.abs(b)) || a === b;
}
