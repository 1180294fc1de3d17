/** What the rows of one cell can say of its line. */
import type { Atoms } from '../../shared/probability/atoms.ts';
import type { Bracket, Found } from '../../shared/probability/bracket.ts';
import { edgeOf, type Goal } from '../../shared/probability/ladder.ts';
import type { Rows } from '../kept.ts';
import { differenceOf, type Sketch } from '../sketch.ts';
import type { Quantity } from './inquiry.ts';

/** Whether `sign` × the quantity is above `sign` × the threshold. */
export interface Comparison {
  readonly quantity: Quantity;
  readonly sign: number;
  readonly threshold: number;
  readonly orEqual: boolean;
}

export type CellData = { readonly rows: Rows; readonly sketch: Sketch; readonly xOf: (time: number) => number };

export interface Cell {
  chance(comparison: Comparison, goal: Goal): Bracket;
  /** From the distribution of all the lines, as the paper has it. Undefined if that would not be exact. */
  chanceByLines?(comparison: Comparison): Bracket | undefined;
  quantile(quantity: Quantity, share: number, precision: number): Found<number>;
  /** An atom's x is a slope, and its y an intercept. */
  lines(): Found<Atoms>;
}

/** What `sign` × the quantity has to be above, allowing for ties. `size` is that of what was added up. */
export function edgeFor({ sign, threshold, orEqual }: Comparison, size: number): number {
  return edgeOf(sign * threshold, orEqual, size);
}

/** How much a value at x counts towards the quantity. Noise that counts for a mere rounding would split a tie. */
export function weightOf(quantity: Quantity, x: number, { points, centre, spread }: Sketch): number {
  const onSlope = differenceOf(x, centre) / spread;
  return quantity === 'slope' ? onSlope : differenceOf(1 / points, centre * onSlope);
}

/** About the size of the terms that the quantity was added up from. */
export function sizeOf(quantity: Quantity, { slope, intercept, points, centre, spread }: Sketch): number {
  const level = Math.abs(intercept + slope * centre);
  const onSlope = Math.abs(slope) + level * Math.sqrt(points / spread);
  return quantity === 'slope' ? onSlope : level + Math.abs(centre) * onSlope;
}
