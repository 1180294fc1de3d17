/** Which rows can bear on one another, and so must meet at one owner. */
import { inStandardSpelling } from '../expressions/spelling.ts';
import type { Batch } from '../scan/batch.ts';
import type { Scope } from '../scan/scope.ts';
import { sortConditions } from './conditions.ts';
import type { PatternSyntax } from './syntax.ts';

export type Routing = ReturnType<typeof routingOf>;

export function routingOf(syntax: PatternSyntax, scope: Scope) {
  const { strategy, partition, agreed, waits, every, within } = syntax;
  // Presence combines a partition's keys as if they were independent, which alternatives would undo.
  const isOneKey = every !== undefined && scope.hasAlternatives;
  // Whether the rows of one key may still differ in the `[col]` columns. Under contiguity, a row with another value can
  // be in the way, so it cannot be sent elsewhere.
  const checksAgreement = agreed.length > 0 && (isOneKey || strategy === 'STRICT_CONTIGUITY');
  const conditions = sortConditions(syntax, !isOneKey && !strategy.endsWith('CONTIGUITY'));
  const tied = [
    ...(checksAgreement ? [] : agreed).map((column) => scope.key(column)),
    ...conditions.equated.map((column) => {
      const compiler = scope.compiler();
      return scope.request(compiler.coded(compiler.any(column, 'text'), column));
    }),
  ];
  // Rows that differ in any of these never bear on one another.
  const keys = [
    ...partition.map(({ expression }) => scope.key(expression)),
    ...tied.map((key) => ({ of: (batch: Batch) => inStandardSpelling(key.of(batch), scope.reading.zone) })),
  ];
  // With no such columns, stretches of time take their place as the one key.
  const isByTime = keys.length === 0 && !waits && !every && within !== undefined;
  const keyWidth = keys.length + +isByTime;
  // How many of a key's columns choose the owner. A partition stays with one, which alone knows the order of its rows
  // from one batch to the next.
  const routeWidth = every || partition.length > 0 ? partition.length : keyWidth;
  return { ...conditions, keys, isByTime, keyWidth, routeWidth, checksAgreement };
}
