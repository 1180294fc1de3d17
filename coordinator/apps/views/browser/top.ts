/** One answer's probabilities as bars, and each entry's bars over time. */
import * as Plot from '@observablehq/plot';
import type { TopAnswer, TopEntry, TopGroupEntry } from '../../../../operators/plan/answers.ts';
import { grouped } from '../../../../protocol/errors.ts';
import { ACCENT, chart, positionOf, timeAxis } from './chart.ts';
import { Pager, bar, box, card, element, fill, note, table, type View } from './elements.ts';
import { exact, pairs, rounded, shortened } from './wording.ts';

type Entry = TopEntry | TopGroupEntry;
type Answer = TopAnswer<Entry>;

const LANES = 16;
const ANSWERS_DRAWN = 150;
const PARTITIONS_OFFERED = 200;

const fieldsOf = (entry: Entry): object => ('row' in entry ? entry.row : { group: entry.group });
const identityOf = (entry: Entry): string => JSON.stringify(fieldsOf(entry));

/** A row is best known by its words, so those go first. */
function labelOf(entry: Entry): string {
  const letters = (text: string): number => text.match(/\p{L}/gu)?.length ?? 0;
  const values = Object.values(fieldsOf(entry)).map(exact);
  return shortened(values.sort((a, b) => letters(b) - letters(a)).join(' · '), 30);
}

export class TopView implements View<Answer> {
  readonly #search = element('input', {
    type: 'search',
    placeholder: 'Find a partition',
    ariaLabel: 'Find a partition',
  });
  readonly #partition = element('select', { ariaLabel: 'Partition' });
  readonly #offered = note('');
  readonly #chooser = box('row', this.#search, this.#partition, this.#offered);
  readonly #slider = element('input', { type: 'range', min: '0', ariaLabel: 'Answer' });
  readonly #list = box('');
  readonly #lanes = box('');
  readonly #history = card('Over time', this.#lanes, this.#slider);
  readonly root = box('stack', card('The top', this.#chooser, this.#list), this.#history);
  readonly #pager = new Pager(20);
  #partitions = new Map<string, Answer[]>();
  /** Undefined follows the latest. */
  #chosen: Answer | undefined;

  constructor() {
    this.#search.oninput = () => this.#offer();
    this.#partition.onchange = () => this.#draw();
    this.#slider.oninput = () => this.#choose(this.#slider.valueAsNumber);
  }

  show(answers: readonly Answer[]): void {
    this.#partitions = new Map();
    for (const answer of answers) {
      const name = pairs(answer.partition);
      if (!this.#partitions.get(name)?.push(answer)) this.#partitions.set(name, [answer]);
    }
    this.#chooser.hidden = this.#partitions.has('');
    this.#offer();
  }

  get #answers(): readonly Answer[] {
    return this.#partitions.get(this.#partition.value) ?? [];
  }

  #offer(): void {
    const [sought, chosen] = [this.#search.value.toLowerCase(), this.#partition.value];
    const found = [...this.#partitions.keys()].filter((name) => name.toLowerCase().includes(sought));
    const names = found.filter((name, at) => at < PARTITIONS_OFFERED || name === chosen);
    fill(this.#partition, ...names.map((name) => new Option(name, name, false, name === chosen)));
    fill(this.#offered, `${grouped(names.length)} of ${grouped(this.#partitions.size)} partitions`);
    this.#draw();
  }

  #choose(at: number): void {
    this.#chosen = at < this.#answers.length - 1 ? this.#answers[at] : undefined;
    this.#draw();
  }

  #draw(): void {
    const answers = this.#answers;
    this.#history.hidden = answers.length < 2;
    if (answers.length === 0) return void fill(this.#list, note('No partition has that in its name.'));
    const found = this.#chosen ? answers.indexOf(this.#chosen) : -1;
    const at = found < 0 ? answers.length - 1 : found;
    const { time, top } = answers[at];
    const ranked = (page: readonly Entry[]): HTMLElement =>
      table(
        ['rank', 'probability', ...Object.keys(fieldsOf(page[0]))],
        page.map((entry) => [
          String(top.indexOf(entry) + 1),
          bar(entry.probability, rounded(entry.probability)),
          ...Object.keys(fieldsOf(page[0])).map((name) => exact(Reflect.get(fieldsOf(entry), name))),
        ]),
      );
    fill(
      this.#list,
      time !== null && element('h3', {}, `At ${exact(time)}`),
      top.length > 0 ? this.#pager.show(top, ranked) : note('Nothing is listed.'),
    );
    Object.assign(this.#slider, { max: answers.length - 1, value: at });
    if (answers.length > 1) this.#drawLanes(answers, at);
  }

  #drawLanes(all: readonly Answer[], chosen: number): void {
    const first = Math.max(0, Math.min(chosen - ANSWERS_DRAWN / 2, all.length - ANSWERS_DRAWN));
    const answers = all.slice(first, first + ANSWERS_DRAWN);
    const times = answers.map(({ time }, at) => (time === null ? first + at + 1 : positionOf(time)));
    const last = times[times.length - 1];
    times.push(last + ((last - times[0]) / (answers.length - 1) || 1));

    // The chosen answer's entries get lanes first, and then those of the answers nearest to it.
    const distance = (at: number): number => Math.abs(first + at - chosen);
    const nearest = [...answers.keys()].sort((a, b) => distance(a) - distance(b)).flatMap((at) => answers[at].top);
    const entries = new Map(nearest.map((entry) => [identityOf(entry), entry]));
    const lanes = [...entries.keys()].slice(0, LANES);
    const bars = answers.flatMap(({ time, top }, at) =>
      top.flatMap((entry) => {
        const lane = lanes.indexOf(identityOf(entry));
        const title = `${exact(time)}\n${pairs(fieldsOf(entry))}\nprobability ${rounded(entry.probability)}`;
        const [x1, x2, y1, y2] = [times[at], times[at + 1], -lane, 0.9 * entry.probability - lane];
        return lane < 0 ? [] : [{ at: first + at, x1, x2, y1, y2, title }];
      }),
    );
    const floors = lanes.map((_, lane) => -lane);
    const label = (floor: number): string => labelOf(entries.get(lanes[-floor]) as Entry);
    const edges = { x1: 'x1', x2: 'x2', y1: 'y1', y2: 'y2' };
    const options: Plot.PlotOptions = {
      height: 28 * lanes.length + 50,
      marginLeft: 200,
      x: timeAxis(answers[0].time),
      y: { axis: null, domain: [1 - lanes.length, 1] },
      marks: [
        Plot.ruleY(floors, { strokeOpacity: 0.15 }),
        Plot.text(floors, {
          y: (floor: number) => floor + 0.3,
          text: label,
          frameAnchor: 'left',
          textAnchor: 'end',
          dx: -8,
        }),
        Plot.rect(bars, {
          ...edges,
          fill: ACCENT,
          fillOpacity: ({ at }: { at: number }) => (at === chosen ? 1 : 0.55),
        }),
        Plot.tip(bars, Plot.pointer({ ...edges, title: 'title' })),
      ],
      opacity: { type: 'identity' },
    };
    fill(
      this.#lanes,
      chart(this.#lanes, options, ({ at }: { at: number }) => this.#choose(at)),
      note(
        `A bar's height is its probability. Drawn: ${lanes.length} of the ${grouped(entries.size)} entries in answers ` +
          `${grouped(first + 1)}–${grouped(first + answers.length)} of ${grouped(all.length)}. Click or slide to choose one.`,
      ),
    );
  }
}
