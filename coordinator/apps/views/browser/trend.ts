/** A tree of cells that drills down, beside the lines of the chosen one. */
import type { TrendAnswer } from '../../../../operators/plan/answers.ts';
import type { TrendSyntax } from '../../../../operators/trend/syntax.ts';
import { grouped, plural } from '../../../../protocol/errors.ts';
import { textOf } from '../../../../protocol/language/tree.ts';
import { ORDERS, cellsOf, latestOf, type Cell } from './cell-tree.ts';
import { ACCENT, PALETTE, instantOf } from './chart.ts';
import { Pager, bar, box, button, card, element, fill, note, table, type Child, type View } from './elements.ts';
import { REACH, linesChart, slopesChart, type Line } from './trend-charts.ts';
import { exact, rounded } from './wording.ts';

const PAGE_CELLS = 14;
const EARLIER_LINES = 29;
const BAND = `Bands are ±${REACH} standard deviations over the possible worlds.`;

export class TrendView implements View<TrendAnswer> {
  readonly #syntax: TrendSyntax;
  readonly #search = element('input', { type: 'search', placeholder: 'Find a cell', ariaLabel: 'Find a cell' });
  readonly #order = element('select', { ariaLabel: 'Order' });
  readonly #tree = box('tree');
  readonly #charts = box('');
  readonly root = box(
    'columns',
    card('Cells', box('row', this.#search, this.#order), this.#tree),
    card('Lines', this.#charts),
  );
  #cells = new Map<string, Cell>();
  #newest = -Infinity;
  #chosen = '';
  readonly #open = new Set(['']);
  /** How many of a cell's children are listed, where the reader has asked for more. */
  readonly #listed = new Map<string, number>();
  readonly #found = new Pager(PAGE_CELLS);

  constructor(syntax: TrendSyntax) {
    this.#syntax = syntax;
    const orders = Object.keys(ORDERS).filter((name) => syntax.alert || name !== 'Firing first');
    fill(this.#order, ...orders.map((name) => new Option(name)));
    if (syntax.grouping.dimensions.length === 0) this.root.className = 'stack';
    if (syntax.order.length > 0) this.#order.value = 'As answered';
    if (syntax.alert) this.#order.value = 'Firing first';
    this.#search.oninput = this.#order.onchange = () => this.#draw();
  }

  show(answers: readonly TrendAnswer[]): void {
    const isFirst = this.#cells.size === 0;
    this.#cells = cellsOf(answers, this.#syntax.grouping);
    if (isFirst && this.#cells.size <= 2 * PAGE_CELLS) for (const id of this.#cells.keys()) this.#open.add(id);
    this.#newest = instantOf(answers[answers.length - 1].to);
    this.#draw();
  }

  #draw(): void {
    const root = this.#cells.get('') as Cell;
    const sought = this.#search.value.trim().toLowerCase();
    const hasConfidence = [...this.#cells.values()].some((cell) => latestOf(cell)?.confidence !== undefined);
    const head = ['cell', `slope per ${textOf(this.#syntax.per)}`, '± sd', 'rows', hasConfidence ? 'confidence' : ''];
    if (sought) {
      const found = this.#sorted([...this.#cells.values()].filter(({ path }) => path.toLowerCase().includes(sought)));
      const rows = (page: readonly Cell[]): Child[][] => page.map((cell) => this.#row(cell, 0, cell.path));
      if (found.length === 0) fill(this.#tree, note('No cell has that in its name.'));
      else this.#found.show(found, (page) => table(head, rows(page)), this.#tree);
    } else fill(this.#tree, table(head, this.#branch(root, 0)));
    this.#drawCharts(this.#cells.get(this.#chosen) ?? root);
  }

  #sorted(cells: readonly Cell[]): Cell[] {
    return cells.toSorted(ORDERS[this.#order.value]);
  }

  #branch(cell: Cell, depth: number): Child[][] {
    const row = this.#row(cell, depth, cell.name);
    if (!this.#open.has(cell.id)) return [row];
    const listed = this.#listed.get(cell.id) ?? PAGE_CELLS;
    const children = this.#sorted(cell.children).slice(0, listed);
    const rows = [row, ...children.flatMap((child) => this.#branch(child, depth + 1))];
    if (cell.children.length <= listed) return rows;
    const listMore = (): void => {
      this.#listed.set(cell.id, listed + 100);
      this.#draw();
    };
    return [
      ...rows,
      [indented(depth + 1, button(`${grouped(cell.children.length - listed)} more…`, listMore, 'link'))],
    ];
  }

  #row(cell: Cell, depth: number, label: string): Child[] {
    const { id, children } = cell;
    const choose = (): void => {
      if (this.#chosen !== id || !this.#open.delete(id)) this.#open.add(id);
      this.#chosen = id;
      this.#draw();
      this.#tree.querySelector<HTMLElement>('.chosen')?.focus();
    };
    const name = button(label, choose, id === this.#chosen ? 'name chosen' : 'name');
    name.title = cell.path;
    if (children.length > 0) name.ariaExpanded = String(this.#open.has(id));
    const first = indented(depth, name, children.length > 0 && element('small', {}, `(${grouped(children.length)})`));
    const answer = latestOf(cell);
    if (!answer) return [first, '', '', '', ''];
    const { slope, slope_sd, count, confidence, state, undecided, to } = answer;
    const sign = slope ? (slope > 0 ? 'rising' : 'falling') : '';
    return [
      first,
      element('span', { className: sign }, slope === null ? 'no line' : rounded(slope)),
      rounded(slope_sd),
      rounded(count),
      box(
        '',
        box(
          'row',
          state && element('span', { className: `badge ${state}` }, state),
          typeof confidence === 'number' && bar(confidence, rounded(confidence) + (undecided ? ' undecided' : '')),
        ),
        instantOf(to) < this.#newest && element('small', {}, `as of ${exact(to)}`),
      ),
    ];
  }

  #drawCharts(cell: Cell): void {
    const place = this.#charts;
    const { answers, path } = cell;
    const lined = this.#sorted(cell.children).filter((child) => typeof latestOf(child)?.slope === 'number');
    const shown = lined.slice(0, PALETTE.length);
    const parts: Child[] = [];
    if (shown.length > 0) {
      const lines = shown.map((child, at) => ({ answer: latestOf(child) as TrendAnswer, colour: PALETTE[at] }));
      const share = lined.length > shown.length ? `the first ${shown.length} of ` : '';
      parts.push(
        element('h3', {}, `Within ${path}: ${share}${plural(lined.length, 'cell')}`),
        box('legend', ...shown.map(({ name }, at) => key(name, PALETTE[at]))),
        linesChart(place, lines, this.#syntax),
      );
    }
    const recent = answers.filter(({ slope }) => slope !== null).slice(-EARLIER_LINES - 1);
    if (recent.length > 0) {
      const lines = recent.map((answer, at): Line => ({ answer, colour: ACCENT, isFaint: at < recent.length - 1 }));
      const title = recent.length > 1 ? `${path}: the last ${recent.length} windows` : path;
      parts.push(element('h3', {}, title), linesChart(place, lines, this.#syntax));
    }
    if (parts.length > 0) parts.push(note(BAND));
    if (answers.length > 1) {
      const legend = answers[0].state
        ? 'Red is firing, green is resolved, and grey has no data.'
        : `The grey band is ±${REACH} standard errors, from the scatter about the line.`;
      parts.push(
        element('h3', {}, `${path}: the slope over time`),
        slopesChart(place, answers, this.#syntax),
        note(legend),
      );
    }
    fill(place, ...(parts.length > 0 ? parts : [note(`${path} has no line. Choose another cell.`)]));
  }
}

function indented(depth: number, ...children: Child[]): HTMLElement {
  const line = box('branch', ...children);
  line.style.paddingLeft = `${depth}rem`;
  return line;
}

function key(name: string, colour: string): HTMLElement {
  const swatch = element('i');
  swatch.style.background = colour;
  return element('span', {}, swatch, name);
}
