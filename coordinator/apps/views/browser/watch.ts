/** One registered query on the live page: its answers as they come, or its state now. */
import { errorFrom } from '../../../../protocol/errors.ts';
import { RecentAnswers } from '../recent-answers.ts';
import { answersView } from './answers.ts';
import { fetchJson, pathOf, subscribe, type Registered } from './client.ts';
import { box, button, element, fill, note } from './elements.ts';
import { tallies } from './load.ts';

/** How far back a page starts, in answers. It has no room for more. */
const BACKLOG = 50_000;

const field = (name: string, placeholder: string): HTMLInputElement =>
  element('input', { ariaLabel: name, placeholder: `${name}: ${placeholder}` });

export function watchQuery(query: Registered) {
  const { name, text, verb, stats } = query;
  const view = answersView(text);
  const stop = new AbortController();
  const counts = box('');
  const showing = note('');
  const problem = element('pre', { className: 'error' });
  const drill = [field('by', 'region, site'), field('where', "region = 'north'"), field('having', 'slope > 0')];
  let recent = new RecentAnswers<object>();
  /** How many answers had come at the last drawing. Undefined while the view holds a moment that the reader asked for. */
  let drawn: number | undefined = -1;
  /** The number of the latest answer heard. */
  let total = 0;
  let refusal: string | undefined;

  function keep(json: string, number: number): void {
    // The numbers start again if the query was deleted and registered anew.
    if (number <= total) recent = new RecentAnswers();
    total = number;
    const answer = JSON.parse(json) as object;
    recent.add(answer, answer, json.length);
  }

  function follow(): void {
    drawn = total;
    refusal = undefined;
    fill(
      showing,
      'Following the answers that the server has kept. Now asks about the rows so far, whatever EMIT says.',
    );
    view.show(recent.items, total);
  }

  async function hold(part: string, request?: object): Promise<void> {
    try {
      const answers = await fetchJson<object[]>(pathOf(name, part), request);
      drawn = refusal = undefined;
      fill(showing, `As of ${new Date().toLocaleTimeString()}. Follow goes back to the answers as they come.`);
      view.show(answers);
    } catch (error) {
      refusal = errorFrom(error).message;
    }
    fill(problem, refusal);
  }

  function drillDown(): void {
    const [by, where, having] = drill.map(({ value }) => value.trim() || undefined);
    void hold('/drill', { by: by?.split(',').map((each) => each.trim()), where, having });
  }

  function update({ stats, error }: Registered): void {
    fill(counts, tallies(stats, stats.answers));
    fill(problem, error ?? refusal);
    if (drawn !== undefined && drawn !== total) follow();
  }

  const controls: HTMLElement[] = [button('Follow', follow), button('Now', () => void hold('/current'))];
  if (verb === 'TREND') controls.push(...drill, button('Drill', drillDown));
  const root = box('stack', box('card', box('row', ...controls, counts), showing), problem, view.root);
  void subscribe(name, Math.max(0, stats.answers - BACKLOG), keep, stop.signal);
  return { query, root, update, stop: () => stop.abort() };
}
