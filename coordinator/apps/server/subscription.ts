/** Answers on their way to one client. Each is read from the store only when the client has room, so none waits here. */
import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { AnswerStore } from './answer-store.ts';

/** Proxies cut a connection that is silent for long. */
const HEARTBEAT_MS = 15_000;

function* linesUpTo(last: number, store: AnswerStore, after: number): Generator<string> {
  for (let page; after < last && (page = store.after(after));) {
    // The lines have no numbers that would show a gap, so the response must fail.
    if (page.first !== after + 1) throw new RangeError('The answers are no longer kept');
    const count = Math.min(page.count, last - after);
    yield count < page.count ? `${page.text.split('\n', count).join('\n')}\n` : page.text;
    after += count;
  }
}

async function* events(store: AnswerStore, after: number, response: ServerResponse): AsyncGenerator<string> {
  let isDue = true;
  const beat = (): void => {
    isDue = true;
    store.wake();
  };
  const timer = setInterval(beat, HEARTBEAT_MS);
  response.once('close', beat);
  try {
    while (await store.waitFor(after, () => isDue)) {
      const page = store.after(after);
      isDue = false;
      if (page) after = page.first + page.count - 1;
      const lines = page?.text.split('\n', page.count).map((line, at) => `id: ${page.first + at}\ndata: ${line}\n\n`);
      yield lines?.join('') ?? ':\n\n';
    }
  } finally {
    clearInterval(timer);
  }
}

/** A number past the last is from a query that has since been deleted, so its client gets all there is. */
export function sendAnswers(store: AnswerStore, given: number, follows: boolean, response: ServerResponse): void {
  const after = Math.max(given > store.count ? 0 : given, store.first - 1);
  response.writeHead(200, {
    'Content-Type': follows ? 'text/event-stream' : 'application/x-ndjson',
    'First-Sequence': after + 1,
    ...(follows ? { 'X-Accel-Buffering': 'no' } : { 'Last-Sequence': store.count }),
  });
  const text = follows ? events(store, after, response) : linesUpTo(store.count, store, after);
  // A client that leaves is no error.
  pipeline(Readable.from(text, { highWaterMark: 1 }), response).catch(() => {});
}
