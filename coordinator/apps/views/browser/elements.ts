/** The pieces of a page. Strings only ever become text nodes, so data cannot become markup. */
import { grouped } from '../../../../protocol/errors.ts';

export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'innerHTML' | 'outerHTML'>> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return parent;
}

export const box = (className: string, ...children: Child[]): HTMLElement => element('div', { className }, ...children);
export const note = (text: string): HTMLElement => element('p', { className: 'note' }, text);
export const card = (title: string, ...children: Child[]): HTMLElement =>
  element('section', { className: 'card' }, element('h2', {}, title), ...children);
export const button = (label: string, onclick: () => void, className = ''): HTMLButtonElement =>
  element('button', { type: 'button', className, onclick }, label);

/** A share from 0 to 1, as a bar beside its text. */
export function bar(share: number, text: string): HTMLElement {
  const filled = element('i');
  filled.style.width = `${100 * Math.min(1, share)}%`;
  return box('bar', element('span', {}, filled), text);
}

export function table(head: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const line = (tag: 'th' | 'td', cells: readonly Child[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element('tbody', {}, ...rows.map((row) => line('td', row)));
  return box('scroll', element('table', {}, element('thead', {}, line('th', head)), body));
}

/** Shows a long list a page at a time, and remembers the page while the list grows. */
export class Pager {
  readonly #size: number;
  #start = 0;

  constructor(size: number) {
    this.#size = size;
  }

  show<Item>(items: readonly Item[], draw: (page: readonly Item[]) => Node, into = box('')): HTMLElement {
    const size = this.#size;
    if (this.#start >= items.length) this.#start = 0;
    const [start, end] = [this.#start, Math.min(items.length, this.#start + size)];
    const turn = (label: string, to: number): HTMLElement => {
      const onclick = (): void => {
        this.#start = to;
        this.show(items, draw, into);
      };
      return element('button', { onclick, disabled: to < 0 || to >= items.length }, label);
    };
    const place = note(`${grouped(start + 1)}–${grouped(end)} of ${grouped(items.length)}`);
    const controls = items.length > size && box('row', turn('Previous', start - size), turn('Next', end), place);
    return fill(into, draw(items.slice(start, end)), controls);
  }
}

/** A search box over a list of answers. */
export class Search<Answer> {
  readonly #input = element('input', { type: 'search', placeholder: 'Find a value', ariaLabel: 'Find a value' });
  readonly root = box('row', this.#input);
  readonly #draw: (found: readonly Answer[]) => void;
  #answers: readonly Answer[] = [];

  /** `draw` is given the answers that hold the text, whenever either changes. */
  constructor(draw: (found: readonly Answer[]) => void) {
    this.#draw = draw;
    this.#input.oninput = () => this.show();
  }

  show(answers: readonly Answer[] = this.#answers): void {
    this.#answers = answers;
    const sought = this.#input.value.toLowerCase();
    this.#draw(sought ? answers.filter((each) => JSON.stringify(each).toLowerCase().includes(sought)) : answers);
  }
}

/** One way to show answers. It keeps what the reader has chosen when it is shown more. */
export interface View<Answer> {
  readonly root: HTMLElement;
  show(answers: readonly Answer[]): void;
}
