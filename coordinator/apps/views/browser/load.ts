/** The figures of a run. */
import { grouped } from '../../../../protocol/errors.ts';
import type { Summary } from '../summary.ts';
import { bar, box, element, table } from './elements.ts';

/** Each worker's share of `seconds` spent working, since the figures `before` if there are any. */
export function workerLoad(workers: Summary['workers'], seconds: number, before?: Summary['workers']): HTMLElement {
  const lines = workers.map(({ busySeconds, rows, batches }, at) => {
    const share = Math.max(0, Math.min(1, (busySeconds - (before?.[at]?.busySeconds ?? 0)) / seconds));
    return [String(at + 1), bar(share, `${Math.round(100 * share)}%`), grouped(rows), grouped(batches)];
  });
  return table(['worker', 'busy', 'rows', 'batches'], lines);
}

/** Rows that were not used are shown only if there are any. */
export function tallies({ rows, late, missing, unreadable }: Summary['stats'], answers: number): HTMLElement {
  const tally = (count: number, what: string, className = ''): HTMLElement =>
    element('span', { className }, element('b', {}, grouped(count)), ` ${what}`);
  const unused = Object.entries({ late, 'missing a value': missing, unreadable }).filter(([, count]) => count > 0);
  return box(
    'tallies',
    tally(rows, rows === 1 ? 'row' : 'rows'),
    tally(answers, answers === 1 ? 'answer' : 'answers'),
    ...unused.map(([what, count]) => tally(count, what, 'unused')),
  );
}
