/** The server's page: a query box, the registered queries, and the workers' load. */
import { errorFrom } from '../../../../protocol/errors.ts';
import type { Summary } from '../summary.ts';
import { fetchJson, pathOf, pause, send, tokenBox, type Registered } from './client.ts';
import { box, button, card, element, fill, showPage } from './elements.ts';
import { EXAMPLES, type Example } from './examples.ts';
import { workerLoad } from './load.ts';
import { watchQuery } from './watch.ts';

const POLL_MS = 1000;
/** An example starts with this many seconds of made rows. */
const HEAD_START = 300;

const status = element('span', { role: 'status' });
const tabs = element('nav', { className: 'row' });
const nameBox = element('input', { placeholder: 'Name', ariaLabel: 'Name' });
const textBox = element('textarea', { rows: 4, spellcheck: false, ariaLabel: 'Query', placeholder: 'FROM stream …' });
const problem = element('pre', { className: 'error', role: 'alert' });
const makesRows = element('input', { type: 'checkbox' });
const offer = element('label', { hidden: true }, makesRows);
const watched = box('');
const load = box('');

let queries: Registered[] = [];
let watch: ReturnType<typeof watchQuery> | undefined;
let example: Example | undefined;
/** The last second that made rows were sent for. */
let madeUntil = 0;
let lastLoad: { workers: Summary['workers']; at: number } | undefined;

export async function runLivePage(): Promise<never> {
  const titles = ['Examples…', ...Object.keys(EXAMPLES)];
  const examples = element('select', { ariaLabel: 'Examples' }, ...titles.map((title) => new Option(title)));
  examples.onchange = () => offerExample(EXAMPLES[examples.value]);
  textBox.onkeydown = ({ key, ctrlKey, metaKey }) => {
    if (key === 'Enter' && (ctrlKey || metaKey)) void change('PUT');
  };
  const actions = [button('Run', () => void change('PUT'), 'primary'), button('Delete', () => void change('DELETE'))];
  const editor = card('Query', textBox, problem, box('row', nameBox, ...actions, examples, offer));
  showPage([status, tokenBox, tabs], [editor, watched, card('Workers', load)]);
  for (;;) {
    try {
      if (!document.hidden) await poll();
      fill(status, 'live').className = 'badge finished';
    } catch (error) {
      fill(status, errorFrom(error).message).className = 'badge failed';
    }
    await pause(POLL_MS);
  }
}

async function poll(): Promise<void> {
  await list();
  const { workers } = await fetchJson<Pick<Summary, 'workers'>>('stats');
  const now = { workers, at: performance.now() };
  const before = lastLoad ?? now;
  fill(load, workerLoad(workers, (now.at - before.at) / 1000 || 1, before.workers));
  lastLoad = now;
  await sendMadeRows();
}

const queryNamed = (name: string | undefined): Registered | undefined => queries.find((query) => query.name === name);

/** Watches the query of that name, or else the first. */
async function list(wanted?: string): Promise<void> {
  queries = await fetchJson<Registered[]>('queries');
  select(queryNamed(wanted ?? watch?.query.name) ?? queries.at(0));
}

function select(query: Registered | undefined): void {
  if (query?.name !== watch?.query.name || query?.text !== watch?.query.text) {
    watch?.stop();
    watch = query && watchQuery(query);
    fill(watched, watch?.root);
    if (query && textBox.value === '') edit(query);
  }
  if (query) watch?.update(query);
  const tabOf = (each: Registered): HTMLElement => {
    const open = (): void => {
      edit(each);
      select(queryNamed(each.name));
    };
    return button(each.error ? `${each.name} (failed)` : each.name, open, each === query ? 'chosen' : '');
  };
  // Buttons that are replaced lose the focus, and any click that has begun.
  const shown = JSON.stringify([query?.name, queries.map(({ name, text, error }) => [name, text, error])]);
  if (shown !== tabs.dataset.shown) fill(tabs, ...queries.map(tabOf)).dataset.shown = shown;
}

function edit({ name, text }: Pick<Registered, 'name' | 'text'>): void {
  [nameBox.value, textBox.value] = [name, text];
  fill(problem);
}

async function change(method: 'PUT' | 'DELETE'): Promise<void> {
  const name = nameBox.value.trim();
  try {
    if (!name) throw new Error('Give the query a name.');
    if (method === 'DELETE' && !confirm(`Delete ${name}, with its state and its answers?`)) return;
    await send(pathOf(name), { method, body: method === 'PUT' ? textBox.value : null });
    fill(problem);
    await list(name);
  } catch (error) {
    fill(problem, errorFrom(error).message);
  }
}

function offerExample(chosen: Example | undefined): void {
  example = chosen;
  offer.hidden = !example;
  makesRows.checked = true;
  madeUntil = 0;
  if (!example) return;
  edit(example);
  fill(offer, makesRows, ` Send made rows to ${example.stream}`);
}

async function sendMadeRows(): Promise<void> {
  const query = queryNamed(example?.name);
  if (!example || !query || !makesRows.checked) return;
  const now = Math.floor(Date.now() / 1000);
  // Rows from the past would be late for a query that has had some.
  const first = Math.max(now - HEAD_START, madeUntil ? madeUntil + 1 : query.stats.rows > 0 ? now : 0);
  let body = '';
  for (let second = first; second <= now; second++)
    for (const row of example.rowsAt(second)) body += `${JSON.stringify({ time: new Date(1000 * second), ...row })}\n`;
  madeUntil = now;
  const headers = { 'Content-Type': 'application/x-ndjson' };
  if (body) await send(`streams/${example.stream}`, { method: 'POST', headers, body });
}
