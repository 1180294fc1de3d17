/** Matches on a timeline, and the reasons for the chosen one's confidence. */
import * as Plot from '@observablehq/plot';
import type { ExistsAnswer, MatchAnswer, PatternFactor } from '../../../../operators/plan/answers.ts';
import { grouped } from '../../../../protocol/errors.ts';
import { ACCENT, chart, positionOf, timeAxis } from './chart.ts';
import {
  Pager,
  Search,
  bar,
  box,
  button,
  card,
  element,
  fill,
  note,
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

export class MatchesView implements View<Match> {
  readonly #search = new Search<Match>((found) => this.#draw(found));
  readonly #timeline = box('');
  readonly #list = box('');
  readonly #reasons = box('reasons');
  readonly root = box(
    'stack',
    card('Timeline', this.#search.root, this.#timeline),
    box('columns', card('Likeliest first', this.#list), card('Why this confidence', this.#reasons)),
  );
  readonly #pager = new Pager(10);
  readonly #reasonPager = new Pager(20);
  #chosen: Match | undefined;

  show(matches: readonly Match[]): void {
    this.#search.show(matches);
  }

  #draw(found: readonly Match[]): void {
    const ranked = found.toSorted((a, b) => b.confidence - a.confidence);
    if (ranked.length === 0) {
      for (const part of [this.#list, this.#reasons]) fill(part);
      return void fill(this.#timeline, note('No answer holds that.'));
    }
    const chosen = this.#chosen && ranked.includes(this.#chosen) ? this.#chosen : ranked[0];
    const choose = (match: Match): void => {
      this.#chosen = match;
      this.#search.show();
    };
    const row = (match: Match): Child[] => [
      button(exact(match.time), () => choose(match), match === chosen ? 'name chosen' : 'name'),
      bar(match.confidence, rounded(match.confidence)),
      partitionOf(match),
    ];
    this.#drawTimeline(ranked, chosen, choose);
    this.#pager.show(ranked, (page) => table(['time', 'confidence', ''], page.map(row)), this.#list);
    fill(this.#reasons, element('h3', {}, `${exact(chosen.time)} ${partitionOf(chosen)}`), ...this.#reasonsFor(chosen));
  }

  #drawTimeline(ranked: readonly Match[], chosen: Match, choose: (match: Match) => void): void {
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
    fill(
      this.#timeline,
      chart(this.#timeline, { x: { ...timeAxis(chosen.time), inset: 10 }, y, marks }, choose),
      ranked.length > DRAWN && note(`Drawn: the likeliest ${grouped(DRAWN)} of ${grouped(ranked.length)}.`),
    );
  }

  #reasonsFor({ confidence, explain, events, event, low, high }: Match): Child[] {
    const paged = (head: string[], rows: Child[][]): Child => this.#reasonPager.show(rows, (page) => table(head, page));
    if (Array.isArray(explain)) {
      const rows = explain.map(({ because, must_be, factor, rows }: PatternFactor) => [
        because,
        element('span', { className: `badge ${must_be}` }, must_be),
        bar(factor, rounded(factor)),
        element(
          'span',
          { title: rows.map(pairs).join('\n') },
          rows.map((row) => shortened(pairs(row), 140)).join('\n'),
        ),
      ]);
      return [
        paged(['for', 'must be', 'factor', 'row'], rows),
        note(`The factors multiply to ${rounded(confidence)}.`),
      ];
    }
    if (typeof low === 'number') {
      const bounds = low === high ? `is ${rounded(low)}` : `lies between ${rounded(low)} and ${rounded(high)}`;
      return [event && element('p', {}, pairs(event)), note(`The probability that some match ends here ${bounds}.`)];
    }
    const rows = Object.entries(events ?? {}).flatMap(([name, bound]) =>
      [bound].flat().map((row) => [name, pairs(row)]),
    );
    return [
      rows.length > 0 && paged(['for', 'row'], rows),
      note('Add RETURN EXPLAIN to the query, to see each factor, and the rows that must be absent.'),
    ];
  }
}
