/** What the input has shown of a period: the times that a condition of WHERE on the time alone lets through. */
import { unionOfRuns, type Runs } from './runs.ts';
import { joinSpans, type Span } from './span.ts';

/** It is part of a checkpoint. */
export type Period = {
  /** Of the rows in the period, whatever the rest of WHERE makes of them. */
  readonly span: Span;
  /** As far as the verb needs them: the ticks that have a row in the period, and those that have a row outside it. */
  readonly passed: Runs;
  readonly failed: Runs;
};

export function joinPeriods(a: Period | undefined, b: Period | undefined): Period | undefined {
  if (!a || !b) return a ?? b;
  return {
    span: joinSpans(a.span, b.span),
    passed: unionOfRuns(a.passed, b.passed),
    failed: unionOfRuns(a.failed, b.failed),
  };
}
