import type { Value } from '../../protocol/columns/columns.ts';
import type { Time } from '../shared/windows/timeline.ts';

export interface TopEntry<Row = Readonly<Record<string, Value>>> {
  /** Of being in the top k; for U_KRANKS, of holding this rank; for U_TOPK, of the whole list. */
  readonly probability: number;
  /** The input's columns, or what RETURN names. Answers that list the same row may share this object. */
  readonly row: Row;
}

/** An entry under DISTINCT. */
export interface TopGroupEntry {
  /** That the group's best true row is among those of the top k groups. */
  readonly probability: number;
  readonly group: Value;
}

/** The top of one partition's window. */
export interface TopAnswer<Entry = TopEntry> {
  /** Null if the input has no time. */
  readonly time: Time | null;
  /** What PARTITION BY names, with its values; `{}` without it. */
  readonly partition: Readonly<Record<string, Value>>;
  readonly top: readonly Entry[];
}
