import type { StateFolder } from '../recovery/state-folder.ts';
import type { Broker } from './broker.ts';
import type { Link } from './link.ts';
import { statesOn } from './lock.ts';

const TRIM_MS = 1000;

/**
 * Keeps on record the first message of a stream that a saved query still needs, and removes those before the first that
 * anyone does: a saved query, running or not, or any other reader that is there now.
 */
export class Trimmer {
  readonly #broker: Broker;
  readonly #stream: string;
  readonly #folder: StateFolder;
  readonly #key: string;
  #recorded = 0;
  #trimmed = 1;
  #timer: NodeJS.Timeout | undefined;

  constructor(broker: Broker, stream: string, folder: StateFolder) {
    this.#broker = broker;
    this.#stream = stream;
    this.#folder = folder;
    this.#key = `needs.${stream}.${folder.id}`;
  }

  /** Settles once the need is on record, so that no other query trims what this one has yet to read. */
  async start(needed: () => number, signal: AbortSignal): Promise<void> {
    await this.#broker.persist((link) => this.#trim(link, needed()), signal);
    this.#timer = setInterval(() => void this.#broker.attempt((link) => this.#trim(link, needed())), TRIM_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  /** For a query that will read no more. */
  retire(): Promise<void> {
    this.stop();
    return this.#broker.attempt(async (link) => (await statesOn(link)).delete(this.#key));
  }

  async #trim(link: Link, needed: number): Promise<void> {
    const states = await statesOn(link);
    if (needed > this.#recorded) {
      this.#folder.shelf.sync();
      await states.put(this.#key, String(needed));
      this.#recorded = needed;
    }
    if (needed <= this.#trimmed) return;
    let first = needed;
    for await (const key of await states.keys(`needs.${this.#stream}.*`)) {
      const entry = await states.get(key);
      if (entry?.operation === 'PUT') first = Math.min(first, Number(entry.string()));
    }
    for await (const { delivered } of link.manager.consumers.list(this.#stream))
      first = Math.min(first, delivered.stream_seq + 1);
    if (first <= this.#trimmed) return;
    await link.manager.streams.purge(this.#stream, { seq: first });
    this.#trimmed = first;
  }
}
