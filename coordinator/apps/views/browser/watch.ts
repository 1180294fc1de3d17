/** One registered query on the live page: its answers as they come, or its state now. */
import { errorFrom } from '../../../../protocol/errors.ts';
import { RecentAnswers } from '../recent-answers.ts';
import { Answers } from './answers.ts';
import { pathOf, type Client, type Registered } from './client.ts';
import { box, button, element, fill, note } from './elements.ts';
import { tallies } from './load.ts';

/** How far back a page starts, in answers. It has no room for more. */
const BACKLOG = 50_000;

const field = (name: string, placeholder: string): HTMLInputElement =>
  element('input', { ariaLabel: name, placeholder: `${name}: ${placeholder}` });

export class Watch {
  readonly query: Registered;
  readonly root: HTMLElement;
  readonly #client: Client;
  readonly #view: Answers;
  #recent = new RecentAnswers<object>();
  readonly #stop = new AbortController();
  readonly #tallies = box('');
  readonly #showing = note('');
  readonly #error = element('pre', { className: 'error' });
  /** How many answers had come at the last drawing. Undefined while the view holds a moment that the reader asked for. */
  #drawn: number | undefined = -1;
  /** The number of the latest answer heard. */
  #total = 0;
  #refusal = '';

  constructor(client: Client, query: Registered) {
    const { name, text, verb, stats } = (this.query = query);
    this.#client = client;
    this.#view = new Answers(text);
    const drill = [field('by', 'region, site'), field('where', "region = 'north'"), field('having', 'slope > 0')];
    const request = (): object => {
      const [by, where, having] = drill.map(({ value }) => value.trim() || undefined);
      return { by: by?.split(',').map((each) => each.trim()), where, having };
    };
    const controls = box(
      'row',
      button('Follow', () => this.#follow()),
      button('Now', () => void this.#hold('/current')),
      ...(verb === 'TREND' ? [...drill, button('Drill', () => void this.#hold('/drill', request()))] : []),
      this.#tallies,
    );
    this.root = box('stack', box('card', controls, this.#showing), this.#error, this.#view.root);
    const keep = (json: string, number: number): void => {
      // The numbers start again if the query was deleted and registered anew.
      if (number <= this.#total) this.#recent = new RecentAnswers();
      this.#total = number;
      const answer = JSON.parse(json) as object;
      this.#recent.add(answer, answer, json.length);
    };
    void client.follow(name, Math.max(0, stats.answers - BACKLOG), keep, this.#stop.signal);
  }

  update({ stats, error }: Registered): void {
    fill(this.#tallies, tallies(stats, stats.answers));
    fill(this.#error, error ?? (this.#refusal || undefined));
    if (this.#drawn !== undefined && this.#drawn !== this.#total) this.#follow();
  }

  stop(): void {
    this.#stop.abort();
  }

  #follow(): void {
    this.#drawn = this.#total;
    this.#refusal = '';
    fill(
      this.#showing,
      'Following the answers that the server has kept. Now asks about the rows so far, whatever EMIT says.',
    );
    this.#view.show(this.#recent.items, this.#total);
  }

  async #hold(part: string, request?: object): Promise<void> {
    try {
      const answers = await this.#client.json<object[]>(pathOf(this.query.name, part), request);
      this.#drawn = undefined;
      this.#refusal = '';
      fill(this.#showing, `As of ${new Date().toLocaleTimeString()}. Follow goes back to the answers as they come.`);
      this.#view.show(answers);
    } catch (error) {
      this.#refusal = errorFrom(error).message;
    }
    fill(this.#error, this.#refusal || undefined);
  }
}
