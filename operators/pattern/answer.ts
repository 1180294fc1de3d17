import type { Value } from '../../protocol/columns/columns.ts';
import type { Row } from '../../protocol/columns/records.ts';
import type { Time } from '../shared/windows/timeline.ts';

interface Answer {
  readonly time: Time;
  /** The columns of PARTITION BY and their values. */
  readonly partition: Readonly<Record<string, Value>>;
  readonly confidence: number;
}

/** One match, and the probability of the worlds in which it is one. */
export interface MatchAnswer extends Answer {
  /** Each component's row, or its rows if it is a list. Answers that share a row may share its object. */
  readonly events: Readonly<Record<string, Readonly<Row> | readonly Readonly<Row>[]>>;
}

/**
 * The probability that at least one match ends at a row, or in a period.
 * It lies in [`low`, `high`], and is exact where they are equal.
 */
export interface ExistsAnswer extends Answer {
  readonly low: number;
  readonly high: number;
  /** Absent under EMIT EVERY. */
  readonly event?: Readonly<Row>;
  /** Set if HAVING holds at one of the bounds and not at the other. */
  readonly undecided?: true;
}

/** An entry of `RETURN EXPLAIN`. The factors multiply to the match's confidence. */
export interface PatternFactor {
  readonly must_be: 'true' | 'absent';
  /** The component that takes the row; or the negation, strategy or LONGEST that forbids it. */
  readonly because: string;
  readonly factor: number;
  /** One row, or those of an object's alternatives that are in the way. */
  readonly rows: readonly Readonly<Row>[];
}
