/** Any answers as a table. It is the view of RDF answers. */
import { columnsAcross, flatten } from '../../../../protocol/formats/output/layout.ts';
import { answerSearch, box, note, pager, table, type View } from './elements.ts';
import { exact, rounded } from './wording.ts';

export function listingView(): View<object> {
  const showPaged = pager(25);
  const rows = box('listing');
  const search = answerSearch<object>((found) => showPaged(found, tableOf, rows));
  return { ...search, root: box('', search.root, rows) };
}

function tableOf(answers: readonly object[]): HTMLElement {
  if (answers.length === 0) return note('No answer holds that.');
  const rows = answers.flatMap((answer) => flatten(answer, { spread: 'top' }));
  const columns = columnsAcross(rows, []);
  // As in the terminal, what comes from the input is not rounded. Text keeps its lines, for CONSTRUCT.
  const textOf = (name: string, value: unknown): string => {
    if (name === 'trig') return String(value);
    return typeof value === 'number' && !/\.|^(from|to|time)$/.test(name) ? rounded(value) : exact(value);
  };
  return table(
    columns.map((name) => name.replace(/^bindings\./, '?')),
    rows.map((row) => columns.map((name) => textOf(name, row.get(name)))),
  );
}
