/** The script of both pages. A report brings its answers with it, and the live page asks its server. */
import type { Summary } from '../summary.ts';
import { answersView } from './answers.ts';
import { badge, box, card, element, note, showPage } from './elements.ts';
import { runLivePage } from './live.ts';
import { tallies, workerLoad } from './load.ts';

function showReport(json: string): void {
  const { summary, answers } = JSON.parse(json) as { summary: Summary; answers: object[] };
  const { text, status, error, stats, notices, workers, seconds, total } = summary;
  const view = answersView(text);
  const header = [badge(status, status === 'running' ? 'running: reload for more' : status), tallies(stats, total)];
  const load = card(`Workers, over ${seconds.toFixed(1)} s`, workerLoad(workers, seconds));
  showPage(header, [
    element('pre', { className: 'card' }, text.trim()),
    error !== undefined && element('pre', { className: 'error' }, error),
    view.root,
    box('columns', load, notices.length > 0 && card('Notices', ...notices.map(note))),
  ]);
  view.show(answers, total);
}

const report = document.querySelector('#report')?.textContent;
if (report) showReport(report);
else void runLivePage();
