/** Any answers as a table. It is the view of RDF answers. */
import { columnsAcross, flatten, type Layout } from '../../../protocol/output/layout.ts';
import { Pager, box, element, note, table, type View } from './elements.ts';
import { exact, rounded } from './wording.ts';

export class ListingView implements View<object> {
  readonly #search = element('input', { type: 'search', placeholder: 'Find a value', ariaLabel: 'Find a value' });
  readonly #rows = box('listing');
  readonly root = box('', box('row', this.#search), this.#rows);
  readonly #pager = new Pager(25);
  #answers: readonly object[] = [];

  constructor() {
    this.#search.oninput = () => this.show(this.#answers);
  }

  show(answers: readonly object[]): void {
    this.#answers = answers;
    const sought = this.#search.value.toLowerCase();
    const found = sought ? answers.filter((each) => JSON.stringify(each).toLowerCase().includes(sought)) : answers;
    this.#pager.show(found, (page) => (page.length > 0 ? tableOf(page) : note('No answer holds that.')), this.#rows);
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
