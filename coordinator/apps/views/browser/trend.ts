/** A tree of cells that drills down, beside the lines of the chosen one. */
import type { TrendAnswer } from '../../../../operators/plan/answers.ts';
import type { TrendSyntax } from '../../../../operators/trend/syntax.ts';
import { grouped, plural } from '../../../../protocol/errors.ts';
import { textOf } from '../../../../protocol/language/tree.ts';
import { ORDERS, cellsOf, latestOf, type Cell } from './cell-tree.ts';
import { ACCENT, PALETTE, instantOf } from './chart.ts';
import {
  badge,
  bar,
  box,
  button,
  card,
  element,
  fill,
  heading,
  note,
  pager,
  searchBox,
  table,
  type Child,
  type View,
} from './elements.ts';
import { REACH, linesChart, slopesChart, type Line } from './trend-charts.ts';
import { exact, rounded } from './wording.ts';

const PAGE_CELLS = 14;
const EARLIER_LINES = 29;
const BAND = `Bands are ±${REACH} standard deviations over the possible worlds.`;

const indented = (depth: number, ...children: Child[]): HTMLElement =>
  element('div', { className: 'branch', style: `padding-left: ${depth}rem` }, ...children);
const legendKey = (name: string, colour: string): HTMLElement =>
  element('span', {}, element('i', { style: `background: ${colour}` }), name);

export function trendView(syntax: TrendSyntax): View<TrendAnswer> {
  const search = searchBox('Find a cell', draw);
  const orders = Object.keys(ORDERS).filter((name) => syntax.alert || name !== 'Firing first');
  const order = element('select', { ariaLabel: 'Order', onchange: draw }, ...orders.map((name) => new Option(name)));
  if (syntax.order.length > 0) order.value = 'As answered';
  if (syntax.alert) order.value = 'Firing first';
  const sorted = (some: readonly Cell[]): Cell[] => some.toSorted(ORDERS[order.value]);
  const [tree, charts] = [box('tree'), box('')];
  const showFound = pager(PAGE_CELLS);
  const open = new Set(['']);
  /** How many of a cell's children are listed, where the reader has asked for more. */
  const listed = new Map<string, number>();
  let cells = new Map<string, Cell>();
  let newest = -Infinity;
  let chosen = '';

  function show(answers: readonly TrendAnswer[]): void {
    const isFirst = cells.size === 0;
    cells = cellsOf(answers, syntax.grouping);
    if (isFirst && cells.size <= 2 * PAGE_CELLS) for (const id of cells.keys()) open.add(id);
    newest = instantOf(answers[answers.length - 1].to);
    draw();
  }

  function draw(): void {
    const root = cells.get('') as Cell;
    const sought = search.value.trim().toLowerCase();
    const hasConfidence = [...cells.values()].some((cell) => latestOf(cell)?.confidence !== undefined);
    const head = ['cell', `slope per ${textOf(syntax.per)}`, '± sd', 'rows', hasConfidence ? 'confidence' : ''];
    if (sought) {
      const found = sorted([...cells.values()].filter(({ path }) => path.toLowerCase().includes(sought)));
      const rows = (page: readonly Cell[]): Child[][] => page.map((cell) => rowOf(cell, 0, cell.path));
      if (found.length === 0) fill(tree, note('No cell has that in its name.'));
      else showFound(found, (page) => table(head, rows(page)), tree);
    } else fill(tree, table(head, branchOf(root, 0)));
    const cell = cells.get(chosen) ?? root;
    drawCharts(charts, cell, sorted(cell.children), syntax);
  }

  function branchOf(cell: Cell, depth: number): Child[][] {
    const row = rowOf(cell, depth, cell.name);
    if (!open.has(cell.id)) return [row];
    const count = listed.get(cell.id) ?? PAGE_CELLS;
    const children = sorted(cell.children).slice(0, count);
    const rows = [row, ...children.flatMap((child) => branchOf(child, depth + 1))];
    if (cell.children.length <= count) return rows;
    const listMore = (): void => {
      listed.set(cell.id, count + 100);
      draw();
    };
    return [...rows, [indented(depth + 1, button(`${grouped(cell.children.length - count)} more…`, listMore, 'link'))]];
  }

  function rowOf(cell: Cell, depth: number, label: string): Child[] {
    const { id, children } = cell;
    const choose = (): void => {
      if (chosen !== id || !open.delete(id)) open.add(id);
      chosen = id;
      draw();
      tree.querySelector<HTMLElement>('.chosen')?.focus();
    };
    const name = button(label, choose, id === chosen ? 'name chosen' : 'name');
    name.title = cell.path;
    if (children.length > 0) name.ariaExpanded = String(open.has(id));
    const first = indented(depth, name, children.length > 0 && element('small', {}, `(${grouped(children.length)})`));
    const answer = latestOf(cell);
    return answer ? [first, ...figuresOf(answer, newest)] : [first, '', '', '', ''];
  }

  const layout = syntax.grouping.dimensions.length === 0 ? 'stack' : 'columns';
  return { root: box(layout, card('Cells', box('row', search, order), tree), card('Lines', charts)), show };
}

function figuresOf({ slope, slope_sd, count, confidence, state, undecided, to }: TrendAnswer, newest: number): Child[] {
  const sign = slope ? (slope > 0 ? 'rising' : 'falling') : '';
  const signed = element('span', { className: sign }, slope === null ? 'no line' : rounded(slope));
  const belief =
    typeof confidence === 'number' && bar(confidence, rounded(confidence) + (undecided ? ' undecided' : ''));
  const age = instantOf(to) < newest && element('small', {}, `as of ${exact(to)}`);
  return [signed, rounded(slope_sd), rounded(count), box('', box('row', state && badge(state), belief), age)];
}

function drawCharts(place: HTMLElement, { answers, path }: Cell, children: readonly Cell[], syntax: TrendSyntax): void {
  const lined = children.filter((child) => typeof latestOf(child)?.slope === 'number');
  const shown = lined.slice(0, PALETTE.length);
  const parts: Child[] = [];
  if (shown.length > 0) {
    const lines = shown.map((child, at) => ({ answer: latestOf(child) as TrendAnswer, colour: PALETTE[at] }));
    const share = lined.length > shown.length ? `the first ${shown.length} of ` : '';
    const title = `Within ${path}: ${share}${plural(lined.length, 'cell')}`;
    const legend = box('legend', ...shown.map(({ name }, at) => legendKey(name, PALETTE[at])));
    parts.push(heading(title), legend, linesChart(place, lines, syntax));
  }
  const recent = answers.filter(({ slope }) => slope !== null).slice(-EARLIER_LINES - 1);
  if (recent.length > 0) {
    const lines = recent.map((answer, at): Line => ({ answer, colour: ACCENT, isFaint: at < recent.length - 1 }));
    const title = recent.length > 1 ? `${path}: the last ${recent.length} windows` : path;
    parts.push(heading(title), linesChart(place, lines, syntax));
  }
  if (parts.length > 0) parts.push(note(BAND));
  if (answers.length > 1) {
    const legend = answers[0].state
      ? 'Red is firing, green is resolved, and grey has no data.'
      : `The grey band is ±${REACH} standard errors, from the scatter about the line.`;
    parts.push(heading(`${path}: the slope over time`), slopesChart(place, answers, syntax), note(legend));
  }
  fill(place, ...(parts.length > 0 ? parts : [note(`${path} has no line. Choose another cell.`)]));
}
