/** A probability lies between these. It is exact where they are equal. */
export interface Bounds {
  readonly low: number;
  readonly high: number;
}

/** A way to work out the chance that some match ends at a row. */
export interface Chances {
  /** In the worlds where the row is true. `object` is its object's first row, and never falls from call to call. */
  givenTrue(row: number, object: number): Bounds;
  tidy?(): void;
}

/** A way to work out the chance that some match of a key ends in a period. */
export interface PeriodChances {
  /** Of the rows that could end a match, the period has these two and those of their key between them. */
  between(firstRow: number, lastRow: number): Bounds;
}
