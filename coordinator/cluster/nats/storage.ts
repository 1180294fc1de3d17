import { Objm, type ObjectInfo, type ObjectStore } from '@nats-io/obj';
import { UsageError, quoted } from '../../../protocol/errors.ts';
import type { Storage } from '../../checkpoint/saved-state.ts';
import type { Broker } from './broker.ts';
import type { Link } from './link.ts';
import { Lock } from './lock.ts';
import { roomIn } from './pieces.ts';
import { StreamLog } from './stream-log.ts';

/** Checkpoints take turns in two objects, as the broker would keep a marker for ever of each name that was removed. */
const objectFor = (name: string): string => name.replace(/\d+$/, (number) => String(Number(number) % 2));

/** `--state nats:NAME`: a bucket of the broker's object store, and a stream for the journal. */
export class BrokerStorage implements Storage {
  readonly name: string;
  readonly log: StreamLog;
  readonly #broker: Broker;
  readonly #bucket: string;
  readonly #lock: Lock;

  private constructor(broker: Broker, state: string, name: string, lock: Lock) {
    this.name = state;
    this.log = new StreamLog(broker, name, lock);
    this.#broker = broker;
    this.#bucket = `manyworlds-${name}`;
    this.#lock = lock;
  }

  static async open(broker: Broker, state: string): Promise<BrokerStorage> {
    const name = state.slice('nats:'.length);
    // Capitals could make two names one folder on the broker's disk.
    if (!/^[a-z\d][a-z\d_-]{0,63}$/.test(name))
      throw new UsageError(
        `A state on the broker is nats: and up to 64 small letters, digits, _ and -, not ${quoted(name.replace(/.*@/s, ''))}.`,
      );
    const storage = new BrokerStorage(broker, state, name, await Lock.take(broker, state, name));
    await storage.log.load().catch((error: Error) => storage.close().then(() => Promise.reject(error)));
    return storage;
  }

  confirm(): Promise<void> {
    return this.#broker.persist((link) => this.#lock.confirm(link));
  }

  async list(): Promise<string[]> {
    const objects = await this.#inStore(async (store, link) => {
      const all = await store.list();
      await this.#sweep(link, all);
      return all;
    });
    return [...objects.map(({ description }) => description ?? ''), ...(this.log.end > 0 ? ['journal'] : [])];
  }

  /** An object that does not match its digest is as a file that is damaged. */
  async read(name: string): Promise<Buffer> {
    const bytes = await this.#inStore((store) =>
      store
        .getBlob(objectFor(name))
        .catch((error: Error) => (error.message.includes('corrupt') ? null : Promise.reject(error))),
    );
    return Buffer.from(bytes ?? []);
  }

  async write(name: string, pieces: readonly Uint8Array[]): Promise<void> {
    const bytes = Buffer.concat(pieces);
    await this.#inStore((store, link) =>
      store.putBlob({ name: objectFor(name), description: name, options: { max_chunk_size: roomIn(link) } }, bytes),
    );
  }

  /** The next but one has taken its place. */
  async remove(): Promise<void> {}

  async close(): Promise<void> {
    this.log.close();
    await this.#lock.release();
  }

  #inStore<T>(work: (store: ObjectStore, link: Link) => Promise<T>): Promise<T> {
    return this.#broker.persist(async (link) => {
      await this.#lock.confirm(link);
      return work(await new Objm(link.js).create(this.#bucket, { replicas: link.replicas }), link);
    });
  }

  /** A crash in the middle of a write leaves chunks that belong to no object. */
  async #sweep({ manager: { streams } }: Link, objects: readonly ObjectInfo[]): Promise<void> {
    const stream = `OBJ_${this.#bucket}`;
    const { state } = await streams.info(stream, { subjects_filter: `$O.${this.#bucket}.C.>` });
    for (const filter of Object.keys(state.subjects ?? {}))
      if (!objects.some(({ nuid }) => filter.endsWith(`.${nuid}`))) await streams.purge(stream, { filter });
  }
}
