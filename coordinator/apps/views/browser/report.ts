import type { Summary } from '../summary.ts';
import { Answers } from './answers.ts';
import { box, card, element, note } from './elements.ts';
import { tallies, workerLoad } from './load.ts';

export function showReport({ summary, answers }: { summary: Summary; answers: object[] }): void {
  const { text, status, error, stats, notices, workers, seconds, total } = summary;
  const view = new Answers(text);
  const badge = element(
    'span',
    { className: `badge ${status}` },
    status === 'running' ? 'running: reload for more' : status,
  );
  document.body.append(
    element('header', {}, element('h1', {}, 'manyworlds'), badge, tallies(stats, total)),
    element(
      'main',
      { className: 'stack' },
      element('pre', { className: 'card' }, text.trim()),
      error !== undefined && element('pre', { className: 'error' }, error),
      view.root,
      box(
        'columns',
        card(`Workers, over ${seconds.toFixed(1)} s`, workerLoad(workers, seconds)),
        notices.length > 0 && card('Notices', ...notices.map(note)),
      ),
    ),
  );
  view.show(answers, total);
}
