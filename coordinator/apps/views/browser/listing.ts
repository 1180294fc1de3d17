/** Any answers as a table. It is the view of RDF answers. */
import { columnsAcross, flatten, type Layout } from '../../../../protocol/formats/output/layout.ts';
import { Pager, Search, box, note, table, type View } from './elements.ts';
import { exact, rounded } from './wording.ts';

export class ListingView implements View<object> {
  readonly #pager = new Pager(25);
  readonly #rows = box('listing');
  readonly #search = new Search<object>((found) =>
    this.#pager.show(found, (page) => (page.length > 0 ? tableOf(page) : note('No answer holds that.')), this.#rows),
  );
  readonly root = box('', this.#search.root, this.#rows);

  show(answers: readonly object[]): void {
    this.#search.show(answers);
  }
}

const LAYOUT: Layout = { spread: 'top' };

function tableOf(answers: readonly object[]): HTMLElement {
  const rows = answers.flatMap((answer) => flatten(answer, LAYOUT));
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
