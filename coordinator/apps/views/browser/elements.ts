/** The pieces of a page. Strings only ever become text nodes, so data cannot become markup. */
import { grouped } from '../../../../protocol/errors.ts';

export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], 'innerHTML' | 'outerHTML' | 'style'>> & { style?: string } = {},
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
export const heading = (text: string): HTMLElement => element('h3', {}, text);
export const badge = (kind: string, text = kind): HTMLElement => element('span', { className: `badge ${kind}` }, text);
export const card = (title: string, ...children: Child[]): HTMLElement =>
  element('section', { className: 'card' }, element('h2', {}, title), ...children);
export const button = (label: string, onclick: () => void, className = ''): HTMLButtonElement =>
  element('button', { type: 'button', className, onclick }, label);
export const searchBox = (label: string, oninput: () => void): HTMLInputElement =>
  element('input', { type: 'search', placeholder: label, ariaLabel: label, oninput });

/** A share from 0 to 1, as a bar beside its text. */
export const bar = (share: number, text: string): HTMLElement =>
  box('bar', element('span', {}, element('i', { style: `width: ${100 * Math.min(1, share)}%` })), text);

/** The frame of both pages. */
export function showPage(header: Child[], main: Child[]): void {
  const top = element('header', {}, element('h1', {}, 'manyworlds'), ...header);
  document.body.append(top, element('main', { className: 'stack' }, ...main));
}

export function table(head: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const line = (tag: 'th' | 'td', cells: readonly Child[]): HTMLElement =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element('tbody', {}, ...rows.map((row) => line('td', row)));
  return box('scroll', element('table', {}, element('thead', {}, line('th', head)), body));
}

/** Gives a function that shows a long list a page at a time, and remembers the page while the list grows. */
export function pager(size: number) {
  let start = 0;
  return function show<Item>(items: readonly Item[], draw: (page: Item[]) => Node, into = box('')): HTMLElement {
    if (start >= items.length) start = 0;
    const end = Math.min(items.length, start + size);
    const turn = (label: string, to: number): HTMLElement => {
      const onclick = (): void => {
        start = to;
        show(items, draw, into);
      };
      return element('button', { onclick, disabled: to < 0 || to >= items.length }, label);
    };
    const place = note(`${grouped(start + 1)}–${grouped(end)} of ${grouped(items.length)}`);
    const controls = items.length > size && box('row', turn('Previous', start - size), turn('Next', end), place);
    return fill(into, draw(items.slice(start, end)), controls);
  };
}

/** A search box over a list of answers. `draw` is given those that hold the text, whenever either changes. */
export function answerSearch<Answer>(draw: (found: readonly Answer[]) => void): View<Answer> {
  let all: readonly Answer[] = [];
  const input = searchBox('Find a value', () => show(all));
  function show(answers: readonly Answer[]): void {
    all = answers;
    const sought = input.value.toLowerCase();
    draw(sought ? all.filter((each) => JSON.stringify(each).toLowerCase().includes(sought)) : all);
  }
  return { root: box('row', input), show };
}

/** One way to show answers. It keeps what the reader has chosen when it is shown more. */
export interface View<Answer> {
  readonly root: HTMLElement;
  show(answers: readonly Answer[]): void;
}
