/** Numbers that differ by less than this share of their size differ only by rounding. */
export const TIE = 1e-9;

export function areTied(a: number, b: number): boolean {
  return Math.abs(a - b) <= TIE * Math.min(Math.abs(a), Math.abs(b)) || a === b;
}
