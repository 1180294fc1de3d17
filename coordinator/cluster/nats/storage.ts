import { Objm, type ObjectStore } from '@nats-io/obj';
import { UsageError, quoted } from '../../../protocol/errors.ts';
import type { Storage } from '../../checkpoint/saved-state.ts';
import type { Broker } from './broker.ts';
import type { Link } from './link.ts';
import { takeLock } from './lock.ts';
import { roomIn } from './pieces.ts';
import { StreamLog } from './stream-log.ts';

/** Checkpoints take turns in two objects, as the broker would keep a marker for ever of each name that was removed. */
const objectFor = (name: string): string => name.replace(/\d+$/, (number) => String(Number(number) % 2));

/** `--state nats:NAME`: a bucket of the broker's object store, and a stream for the journal. */
export async function openBrokerStorage(broker: Broker, state: string): Promise<Storage> {
  const name = state.slice('nats:'.length);
  // Capitals could make two names one folder on the broker's disk.
  if (!/^[a-z\d][a-z\d_-]{0,63}$/.test(name))
    throw new UsageError(
      `A state on the broker is nats: and up to 64 small letters, digits, _ and -, not ${quoted(name.replace(/.*@/s, ''))}.`,
    );
  const bucket = `manyworlds-${name}`;
  const lock = await takeLock(broker, state, name);
  const log = new StreamLog(broker, name, lock);

  const inStore = <T>(work: (store: ObjectStore, link: Link) => Promise<T>): Promise<T> =>
    broker.persist(async (link) => {
      await lock.confirm(link);
      return work(await new Objm(link.js).create(bucket, { replicas: link.replicas }), link);
    });

  /** It also removes the chunks that belong to no object, which a crash in the middle of a write leaves. */
  async function list(store: ObjectStore, { manager: { streams } }: Link): Promise<string[]> {
    const objects = await store.list();
    const stream = `OBJ_${bucket}`;
    const chunks = await streams.info(stream, { subjects_filter: `$O.${bucket}.C.>` });
    for (const filter of Object.keys(chunks.state.subjects ?? {}))
      if (!objects.some(({ nuid }) => filter.endsWith(`.${nuid}`))) await streams.purge(stream, { filter });
    return [...objects.map(({ description }) => description ?? ''), ...(log.end > 0 ? ['journal'] : [])];
  }

  /** An object that does not match its digest is as a file that is damaged. */
  async function read(file: string): Promise<Buffer> {
    const unlessCorrupt = (error: Error) => (error.message.includes('corrupt') ? null : Promise.reject(error));
    return Buffer.from((await inStore((store) => store.getBlob(objectFor(file)).catch(unlessCorrupt))) ?? []);
  }

  async function write(file: string, pieces: readonly Uint8Array[]): Promise<void> {
    const bytes = Buffer.concat(pieces);
    await inStore((store, link) =>
      store.putBlob({ name: objectFor(file), description: file, options: { max_chunk_size: roomIn(link) } }, bytes),
    );
  }

  async function close(): Promise<void> {
    log.close();
    await lock.release();
  }

  await log.load().catch((error: Error) => close().then(() => Promise.reject(error)));
  const confirm = (): Promise<void> => broker.persist(lock.confirm);
  return { name: state, log, confirm, list: () => inStore(list), read, write, close };
}
