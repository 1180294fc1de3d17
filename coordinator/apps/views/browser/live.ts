/** The server's page: a query box, the registered queries, and the workers' load. */
import { errorFrom } from '../../../../protocol/errors.ts';
import type { Summary } from '../summary.ts';
import { Client, pathOf, pause, type Registered } from './client.ts';
import { box, button, card, element, fill } from './elements.ts';
import { EXAMPLES, type Example } from './examples.ts';
import { workerLoad } from './load.ts';
import { Watch } from './watch.ts';

const POLL_MS = 1000;
/** An example starts with this many seconds of made rows. */
const HEAD_START = 300;

export class LivePage {
  readonly #token = element('input', { type: 'password', placeholder: 'Token', ariaLabel: 'Token', hidden: true });
  readonly #client = new Client(() => (this.#token.hidden = false));
  readonly #status = element('span', { role: 'status' });
  readonly #tabs = element('nav', { className: 'row' });
  readonly #name = element('input', { placeholder: 'Name', ariaLabel: 'Name' });
  readonly #text = element('textarea', {
    rows: 4,
    spellcheck: false,
    ariaLabel: 'Query',
    placeholder: 'FROM stream …',
  });
  readonly #error = element('pre', { className: 'error', role: 'alert' });
  readonly #makesRows = element('input', { type: 'checkbox' });
  readonly #offer = element('label', { hidden: true }, this.#makesRows);
  readonly #watched = box('');
  readonly #load = box('');
  #queries: Registered[] = [];
  #watch: Watch | undefined;
  #example: Example | undefined;
  /** The last second that made rows were sent for. */
  #madeUntil = 0;
  #before: { workers: Summary['workers']; at: number } | undefined;

  constructor() {
    const titles = ['Examples…', ...Object.keys(EXAMPLES)];
    const examples = element('select', { ariaLabel: 'Examples' }, ...titles.map((title) => new Option(title)));
    examples.onchange = () => this.#offerExample(EXAMPLES[examples.value]);
    this.#token.oninput = () => (this.#client.token = this.#token.value.trim());
    this.#text.onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === 'Enter' && (ctrlKey || metaKey)) void this.#change('PUT');
    };
    const actions = [
      button('Run', () => void this.#change('PUT'), 'primary'),
      button('Delete', () => void this.#change('DELETE')),
    ];
    document.body.append(
      element('header', {}, element('h1', {}, 'manyworlds'), this.#status, this.#token, this.#tabs),
      element(
        'main',
        { className: 'stack' },
        card('Query', this.#text, this.#error, box('row', this.#name, ...actions, examples, this.#offer)),
        this.#watched,
        card('Workers', this.#load),
      ),
    );
  }

  async run(): Promise<never> {
    for (;;) {
      try {
        if (!document.hidden) await this.#poll();
        fill(this.#status, 'live').className = 'badge finished';
      } catch (error) {
        fill(this.#status, errorFrom(error).message).className = 'badge failed';
      }
      await pause(POLL_MS);
    }
  }

  async #poll(): Promise<void> {
    await this.#list();
    const { workers } = await this.#client.json<Pick<Summary, 'workers'>>('stats');
    const now = { workers, at: performance.now() };
    const before = this.#before ?? now;
    const recent = workers.map((worker, at) => ({
      ...worker,
      busySeconds: worker.busySeconds - (before.workers[at]?.busySeconds ?? 0),
    }));
    fill(this.#load, workerLoad(recent, (now.at - before.at) / 1000 || 1));
    this.#before = now;
    await this.#sendMadeRows();
  }

  /** Watches the query of that name, or else the first. */
  async #list(wanted?: string): Promise<void> {
    this.#queries = await this.#client.json<Registered[]>('queries');
    const name = wanted ?? this.#watch?.query.name;
    this.#select(this.#queries.find((query) => query.name === name) ?? this.#queries.at(0));
  }

  #select(query: Registered | undefined): void {
    const watched = this.#watch?.query;
    if (query?.name !== watched?.name || query?.text !== watched?.text) {
      this.#watch?.stop();
      this.#watch = query && new Watch(this.#client, query);
      fill(this.#watched, this.#watch?.root);
      if (query && this.#text.value === '') this.#edit(query);
    }
    if (query) this.#watch?.update(query);
    const tabOf = (each: Registered): HTMLElement => {
      const open = (): void => {
        this.#edit(each);
        this.#select(this.#queries.find(({ name }) => name === each.name));
      };
      return button(each.error ? `${each.name} (failed)` : each.name, open, each === query ? 'chosen' : '');
    };
    // Buttons that are replaced lose the focus, and any click that has begun.
    const tabs = JSON.stringify([query?.name, this.#queries.map(({ name, text, error }) => [name, text, error])]);
    if (tabs !== this.#tabs.dataset.shown) fill(this.#tabs, ...this.#queries.map(tabOf)).dataset.shown = tabs;
  }

  #edit({ name, text }: Pick<Registered, 'name' | 'text'>): void {
    [this.#name.value, this.#text.value] = [name, text];
    fill(this.#error);
  }

  async #change(method: 'PUT' | 'DELETE'): Promise<void> {
    const name = this.#name.value.trim();
    try {
      if (!name) throw new Error('Give the query a name.');
      if (method === 'DELETE' && !confirm(`Delete ${name}, with its state and its answers?`)) return;
      await this.#client.send(pathOf(name), { method, body: method === 'PUT' ? this.#text.value : null });
      fill(this.#error);
      await this.#list(name);
    } catch (error) {
      fill(this.#error, errorFrom(error).message);
    }
  }

  #offerExample(example: Example | undefined): void {
    this.#example = example;
    this.#offer.hidden = !example;
    this.#makesRows.checked = true;
    this.#madeUntil = 0;
    if (!example) return;
    this.#edit(example);
    fill(this.#offer, this.#makesRows, ` Send made rows to ${example.stream}`);
  }

  async #sendMadeRows(): Promise<void> {
    const example = this.#example;
    const query = this.#queries.find(({ name }) => name === example?.name);
    if (!example || !query || !this.#makesRows.checked) return;
    const now = Math.floor(Date.now() / 1000);
    // Rows from the past would be late for a query that has had some.
    const first = Math.max(now - HEAD_START, this.#madeUntil ? this.#madeUntil + 1 : query.stats.rows > 0 ? now : 0);
    const lines = [];
    for (let second = first; second <= now; second++)
      for (const row of example.rowsAt(second))
        lines.push(`${JSON.stringify({ time: new Date(1000 * second), ...row })}\n`);
    this.#madeUntil = now;
    const headers = { 'Content-Type': 'application/x-ndjson' };
    if (lines.length > 0)
      await this.#client.send(`streams/${example.stream}`, { method: 'POST', headers, body: lines.join('') });
  }
}
