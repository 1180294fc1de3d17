import type { Column } from '../../protocol/columns/columns.ts';
import type { Grid } from '../shared/windows/grid.ts';
import type { Reach } from '../shared/windows/reach.ts';
import type { Method } from './compact-set.ts';

export type Emit =
  | { readonly kind: 'end' | 'change' }
  | { readonly kind: 'events'; readonly count: number }
  | { readonly kind: 'time'; readonly grid: Grid };

/** What the stages of one TOP query have to agree on. */
export interface Design {
  readonly method: Method;
  /** Makes a function that reads the method's traits from the columns that rows carry, alike for all that it is given. */
  readonly traitReader: () => (carried: readonly Column[]) => Float64Array[];
  /** Its length in objects, or its reach in time. Absent if it reaches back to the start. */
  readonly window: number | Reach | undefined;
  readonly emit: Emit;
  /** The number of expressions in PARTITION BY. */
  readonly keys: number;
  readonly hasAlternatives: boolean;
  readonly hasTime: boolean;
  /** One answer about all the rows needs their times only to break ties. Rows then come as they are, with times as `ends`. */
  readonly takesAnyOrder: boolean;
}
