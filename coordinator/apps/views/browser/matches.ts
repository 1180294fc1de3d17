/** Matches on a timeline, and the reasons for the chosen one's confidence. */
import * as Plot from '@observablehq/plot';
import type { ExistsAnswer, MatchAnswer, PatternFactor } from '../../../../operators/plan/answers.ts';
import { grouped } from '../../../../protocol/errors.ts';
import { ACCENT, chart, positionOf, timeAxis } from './chart.ts';
import {
  answerSearch,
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
  table,
  type Child,
  type View,
} from './elements.ts';
import { exact, pairs, rounded, shortened } from './wording.ts';

/** RETURN may leave out all but the time and the confidence. */
type Match = Pick<MatchAnswer, 'time' | 'confidence'> &
  Partial<MatchAnswer & ExistsAnswer> & { readonly explain?: readonly PatternFactor[] };

const DRAWN = 2000;

const partitionOf = ({ partition }: Match): string => pairs(partition ?? {});

export function matchesView(): View<Match> {
  const [timeline, list, reasons] = [box(''), box(''), box('reasons')];
  const [showMatches, showReasons] = [pager(10), pager(20)];
  const search = answerSearch(draw);
  let picked: Match | undefined;

  function draw(found: readonly Match[]): void {
    const ranked = found.toSorted((a, b) => b.confidence - a.confidence);
    if (ranked.length === 0) {
      for (const part of [list, reasons]) fill(part);
      return void fill(timeline, note('No answer holds that.'));
    }
    const chosen = picked && ranked.includes(picked) ? picked : ranked[0];
    const choose = (match: Match): void => {
      picked = match;
      draw(found);
    };
    const row = (match: Match): Child[] => [
      button(exact(match.time), () => choose(match), match === chosen ? 'name chosen' : 'name'),
      bar(match.confidence, rounded(match.confidence)),
      partitionOf(match),
    ];
    const paged = (head: string[], rows: Child[][]): Child => showReasons(rows, (page) => table(head, page));
    drawTimeline(timeline, ranked, chosen, choose);
    showMatches(ranked, (page) => table(['time', 'confidence', ''], page.map(row)), list);
    fill(reasons, heading(`${exact(chosen.time)} ${partitionOf(chosen)}`), ...reasonsFor(chosen, paged));
  }

  const columns = box('columns', card('Likeliest first', list), card('Why this confidence', reasons));
  return { ...search, root: box('stack', card('Timeline', search.root, timeline), columns) };
}

function drawTimeline(place: HTMLElement, ranked: Match[], chosen: Match, choose: (match: Match) => void): void {
  const drawn = ranked.slice(0, DRAWN);
  const at = { x: ({ time }: Match) => positionOf(time), y: 'confidence' };
  const title = (match: Match): string => `${exact(match.time)}\n${rounded(match.confidence)} ${partitionOf(match)}`;
  const marks = [
    Plot.ruleY([0]),
    Plot.ruleX(drawn, { ...at, stroke: ACCENT, strokeOpacity: drawn.length > 300 ? 0.05 : 0.3 }),
    Plot.dot(drawn, { ...at, fill: ACCENT, fillOpacity: 0.7, r: 3 }),
    Plot.dot([chosen], { ...at, r: 7 }),
    Plot.tip(drawn, Plot.pointer({ ...at, title })),
  ];
  const y = { domain: [0, 1], grid: true, label: 'confidence', insetTop: 8 };
  const limit = ranked.length > DRAWN && note(`Drawn: the likeliest ${grouped(DRAWN)} of ${grouped(ranked.length)}.`);
  fill(place, chart(place, { x: { ...timeAxis(chosen.time), inset: 10 }, y, marks }, choose), limit);
}

function factorRow({ because, must_be, factor, rows }: PatternFactor): Child[] {
  const texts = rows.map(pairs);
  const shown = element('span', { title: texts.join('\n') }, texts.map((text) => shortened(text, 140)).join('\n'));
  return [because, badge(must_be), bar(factor, rounded(factor)), shown];
}

function reasonsFor(match: Match, paged: (head: string[], rows: Child[][]) => Child): Child[] {
  const { confidence, explain, events, event, low, high } = match;
  if (Array.isArray(explain)) {
    const factors = paged(['for', 'must be', 'factor', 'row'], explain.map(factorRow));
    return [factors, note(`The factors multiply to ${rounded(confidence)}.`)];
  }
  if (typeof low === 'number') {
    const bounds = low === high ? `is ${rounded(low)}` : `lies between ${rounded(low)} and ${rounded(high)}`;
    return [event && element('p', {}, pairs(event)), note(`The probability that some match ends here ${bounds}.`)];
  }
  const rows = Object.entries(events ?? {}).flatMap(([name, bound]) => [bound].flat().map((row) => [name, pairs(row)]));
  const advice = note('Add RETURN EXPLAIN to the query, to see each factor, and the rows that must be absent.');
  return [rows.length > 0 && paged(['for', 'row'], rows), advice];
}
