/** The server's API, as the live page uses it. */
import type { Summary } from '../summary.ts';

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

export class Client {
  /** It is kept only as long as the page is open. */
  token = '';
  readonly #onUnauthorised: () => void;

  constructor(onUnauthorised: () => void) {
    this.#onUnauthorised = onUnauthorised;
  }

  /** Throws what the server says is wrong. */
  async send(
    path: string,
    init: Omit<RequestInit, 'headers'> & { headers?: Record<string, string> } = {},
  ): Promise<Response> {
    const headers = { ...init.headers, ...(this.token && { Authorization: `Bearer ${this.token}` }) };
    const response = await fetch(path, { ...init, headers });
    if (response.ok) return response;
    if (response.status === 401) this.#onUnauthorised();
    const { error } = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Error(error ?? `The server answered ${response.status}.`);
  }

  /** With a body, it is a POST. */
  async json<Result>(path: string, body?: object): Promise<Result> {
    const init = body && {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'Content-Type': 'application/json' },
    };
    return (await this.send(path, init)).json() as Promise<Result>;
  }

  /** Hears the JSON of each answer after number `last`, and resumes after a break. EventSource cannot send a token. */
  async follow(
    name: string,
    last: number,
    hear: (json: string, number: number) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const listen = async (): Promise<void> => {
      const headers = { Accept: 'text/event-stream', 'Last-Event-ID': String(last) };
      const { body } = await this.send(pathOf(name, '/answers'), { headers, signal });
      for await (const { id, data } of eventsOf(body)) if (id && data) hear(data, (last = Number(id)));
    };
    // The page's polling is what tells the reader that the server is away.
    while (!signal.aborted)
      await listen()
        .catch(() => {})
        .then(() => pause(1000));
  }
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
