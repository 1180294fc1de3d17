import assert from 'node:assert/strict';
import type { TrendAnswer } from 'manyworlds';
import { DIMENSIONS } from './workload.ts';

const FIELDS = ['count', 'slope', 'intercept', 'slope_sd', 'intercept_sd', 'covariance', 'scatter_sd'] as const;

type SqlRow = Record<string, unknown>;

const keyOf = (to: unknown, cell: SqlRow): string =>
  JSON.stringify([Number(to), ...DIMENSIONS.map((name) => cell[name] ?? null)]);

/** Fails unless both have the same cells and windows, with every field equal to five digits of its cell's scale. */
export function assertAgreement(ours: readonly TrendAnswer[], theirs: readonly SqlRow[]): void {
  assert.equal(ours.length, theirs.length);
  const byKey = new Map(theirs.map((row) => [keyOf(row.to, row), row]));
  for (const answer of ours) {
    const row = byKey.get(keyOf(answer.to, answer.cell));
    for (const field of FIELDS) {
      const [got, want] = [answer[field], row?.[field] as number | null];
      const agrees =
        got === null || want === null
          ? got === want
          : Math.abs(got - want) <= 1e-5 * Math.max(1, Math.abs(want), answer.count);
      assert(agrees, `${field} of ${keyOf(answer.to, answer.cell)} is ${got}, and DuckDB says ${want}`);
    }
  }
}
