/** One answer's probabilities as bars, and each entry's bars over time. */
import * as Plot from '@observablehq/plot';
import type { TopAnswer, TopEntry, TopGroupEntry } from '../../../../operators/plan/answers.ts';
import { grouped } from '../../../../protocol/errors.ts';
import { ACCENT, chart, positionOf, timeAxis } from './chart.ts';
import { bar, box, card, element, fill, heading, note, pager, searchBox, table, type View } from './elements.ts';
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

export function topView(): View<Answer> {
  const search = searchBox('Find a partition', offerPartitions);
  const partition = element('select', { ariaLabel: 'Partition', onchange: draw });
  const offered = note('');
  const chooser = box('row', search, partition, offered);
  const slider = element('input', { type: 'range', min: '0', ariaLabel: 'Answer' });
  const [list, lanes] = [box(''), box('')];
  const history = card('Over time', lanes, slider);
  const showPaged = pager(20);
  const partitions = new Map<string, Answer[]>();
  /** Undefined follows the latest. */
  let chosen: Answer | undefined;

  function show(answers: readonly Answer[]): void {
    partitions.clear();
    for (const answer of answers) {
      const name = pairs(answer.partition);
      if (!partitions.get(name)?.push(answer)) partitions.set(name, [answer]);
    }
    chooser.hidden = partitions.has('');
    offerPartitions();
  }

  function offerPartitions(): void {
    const [sought, current] = [search.value.toLowerCase(), partition.value];
    const found = [...partitions.keys()].filter((name) => name.toLowerCase().includes(sought));
    const names = found.filter((name, at) => at < PARTITIONS_OFFERED || name === current);
    fill(partition, ...names.map((name) => new Option(name, name, false, name === current)));
    fill(offered, `${grouped(names.length)} of ${grouped(partitions.size)} partitions`);
    draw();
  }

  function choose(at: number): void {
    const answers = partitions.get(partition.value) ?? [];
    chosen = at < answers.length - 1 ? answers[at] : undefined;
    draw();
  }

  function draw(): void {
    const answers = partitions.get(partition.value) ?? [];
    history.hidden = answers.length < 2;
    if (answers.length === 0) return void fill(list, note('No partition has that in its name.'));
    const at = chosen && answers.includes(chosen) ? answers.indexOf(chosen) : answers.length - 1;
    const { time, top } = answers[at];
    const entries = top.length > 0 ? showPaged(top, (page) => rankTable(page, top)) : note('Nothing is listed.');
    fill(list, time !== null && heading(`At ${exact(time)}`), entries);
    Object.assign(slider, { max: answers.length - 1, value: at });
    if (answers.length > 1) drawLanes(lanes, answers, at, choose);
  }

  slider.oninput = () => choose(slider.valueAsNumber);
  return { root: box('stack', card('The top', chooser, list), history), show };
}

function rankTable(page: readonly Entry[], top: readonly Entry[]): HTMLElement {
  const names = Object.keys(fieldsOf(page[0]));
  const rows = page.map((entry) => [
    String(top.indexOf(entry) + 1),
    bar(entry.probability, rounded(entry.probability)),
    ...names.map((name) => exact(Reflect.get(fieldsOf(entry), name))),
  ]);
  return table(['rank', 'probability', ...names], rows);
}

function drawLanes(place: HTMLElement, all: readonly Answer[], chosen: number, choose: (at: number) => void): void {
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
  const text = (floor: number): string => labelOf(entries.get(lanes[-floor]) as Entry);
  const edges = { x1: 'x1', x2: 'x2', y1: 'y1', y2: 'y2' };
  const options: Plot.PlotOptions = {
    height: 28 * lanes.length + 50,
    marginLeft: 200,
    x: timeAxis(answers[0].time),
    y: { axis: null, domain: [1 - lanes.length, 1] },
    marks: [
      Plot.ruleY(floors, { strokeOpacity: 0.15 }),
      Plot.text(floors, { y: (floor: number) => floor + 0.3, text, frameAnchor: 'left', textAnchor: 'end', dx: -8 }),
      Plot.rect(bars, { ...edges, fill: ACCENT, fillOpacity: ({ at }: { at: number }) => (at === chosen ? 1 : 0.55) }),
      Plot.tip(bars, Plot.pointer({ ...edges, title: 'title' })),
    ],
    opacity: { type: 'identity' },
  };
  const caption =
    `A bar's height is its probability. Drawn: ${lanes.length} of the ${grouped(entries.size)} entries in answers ` +
    `${grouped(first + 1)}–${grouped(first + answers.length)} of ${grouped(all.length)}. Click or slide to choose one.`;
  const onPick = ({ at }: { at: number }): void => choose(at);
  fill(place, chart(place, options, onPick), note(caption));
}
