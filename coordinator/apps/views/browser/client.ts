/** The server's API, as the live page uses it. */
import type { Summary } from '../summary.ts';
import { element } from './elements.ts';

export interface Registered {
  readonly name: string;
  readonly text: string;
  readonly verb: string;
  readonly error?: string;
  readonly stats: Summary['stats'] & { readonly answers: number };
}

export const pathOf = (name: string, part = ''): string => `queries/${encodeURIComponent(name)}${part}`;
export const pause = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The token is kept only in this box, so for no longer than the page is open. The box shows once one is needed. */
export const tokenBox = element('input', { type: 'password', placeholder: 'Token', ariaLabel: 'Token', hidden: true });

/** Throws what the server says is wrong. */
export async function send(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  const token = tokenBox.value.trim();
  if (token) headers.set('Authorization', `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401) tokenBox.hidden = false;
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(error ?? `The server answered ${response.status}.`);
}

/** With a body, it is a POST. */
export async function fetchJson<Result>(path: string, body?: object): Promise<Result> {
  const init = body && { method: 'POST', body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } };
  return (await send(path, init)).json() as Promise<Result>;
}

type Listener = (json: string, number: number) => void;

/** Hears the JSON of each answer after number `last`, and resumes after a break. EventSource cannot send a token. */
export async function subscribe(name: string, last: number, hear: Listener, signal: AbortSignal): Promise<void> {
  const listen = async (): Promise<void> => {
    const headers = { Accept: 'text/event-stream', 'Last-Event-ID': String(last) };
    const { body } = await send(pathOf(name, '/answers'), { headers, signal });
    for await (const { id, data } of eventsOf(body)) if (id && data) hear(data, (last = Number(id)));
  };
  // The page's polling is what tells the reader that the server is away.
  for (; !signal.aborted; await pause(1000)) await listen().catch(() => {});
}

/** The fields of each server-sent event. This server gives each field one line. */
async function* eventsOf(body: Response['body']): AsyncGenerator<Partial<Record<string, string>>> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const events = (rest + piece.value).split('\n\n');
    rest = events.pop() ?? '';
    for (const event of events)
      yield Object.fromEntries(event.split('\n').map((line) => /^(\w+): ?(.*)/s.exec(line)?.slice(1) ?? ['', '']));
  }
}
