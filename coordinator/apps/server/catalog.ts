import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Statement } from '../../../operators/statement.ts';
import { UsageError, didYouMean, errorFrom, quoted } from '../../../protocol/errors.ts';
import type { Cluster } from '../../api/cluster.ts';
import { makeStateFolder } from '../../checkpoint/folder.ts';
import { lockFolder } from '../../checkpoint/lock.ts';
import { prepareQuery } from '../../connectors/resources.ts';
import { Turns } from '../../waiting/turns.ts';
import { provisionsFor, streamsOf, type Definition, type Provisions } from './definition.ts';
import { Log } from './log.ts';
import { Refusal } from './refusal.ts';
import { StandingQuery } from './standing-query.ts';
import { Stream } from './stream.ts';

const MOST_QUERIES = 100;
const NAME = /^\w[\w.-]{0,63}$/;
const FOLDERS = ['catalog', 'queries', 'streams'];

const folderNameOf = (stream: string): string => createHash('sha256').update(stream).digest('hex').slice(0, 32);

function keepOnly(folder: string, names: readonly string[]): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) if (!names.includes(name)) rmSync(join(folder, name), { recursive: true });
}

/** A server's queries and streams. No name that a client gives becomes part of a path. */
export class Catalog {
  readonly queries = new Map<string, StandingQuery>();
  readonly #streams = new Map<string, Stream>();
  readonly #cluster: Cluster;
  readonly #folder: string;
  readonly #provisions: Provisions;
  /** Each entry has all the definitions, so that a change is made whole or not at all. */
  readonly #log: Log;
  readonly #unlock: () => void;
  readonly #turns = new Turns();

  private constructor(cluster: Cluster, folder: string, provisions: Provisions, unlock: () => void) {
    this.#cluster = cluster;
    this.#folder = folder;
    this.#provisions = provisions;
    this.#unlock = unlock;
    this.#log = new Log(join(folder, 'catalog'), 0);
  }

  /** Resolves once every query is back where it was. */
  static async open(cluster: Cluster, folder: string, provisions: Provisions): Promise<Catalog> {
    makeStateFolder(folder);
    const names = readdirSync(folder).filter((name) => name !== 'lost+found');
    if (names.length > 0 && !(names.includes('catalog') && names.every((name) => FOLDERS.includes(name))))
      throw new UsageError(`${folder} has other files in it. Give --state a new or an empty folder.`);
    const unlock = await lockFolder(folder);
    try {
      const catalog = new Catalog(cluster, folder, provisions, unlock);
      await catalog.#resume();
      return catalog;
    } catch (error) {
      unlock();
      throw error;
    }
  }

  query(name: string): StandingQuery {
    const query = this.queries.get(name);
    if (query) return query;
    throw new Refusal(404, `There is no query ${quoted(name)}. ${didYouMean(name, [...this.queries.keys()])}`.trim());
  }

  stream(name: string): Stream {
    const stream = this.#streams.get(name);
    if (stream) return stream;
    const guess = didYouMean(name, [...this.#streams.keys()]);
    throw new Refusal(404, `No query reads the stream ${quoted(name)}. ${guess}PUT one that does first.`);
  }

  /** The same definition again changes nothing. Another, or any after a failure, starts afresh. True if the name is new. */
  put(name: string, text: string, options: Definition['options']): Promise<boolean> {
    return this.#turns.take(async () => {
      if (!NAME.test(name))
        throw new Refusal(400, `A query's name is up to 64 letters, digits, _, . and -, not ${quoted(name)}.`);
      const old = this.queries.get(name);
      const isSame =
        old?.definition.text.trim() === text.trim() &&
        JSON.stringify(old.definition.options) === JSON.stringify(options);
      if (isSame && !old.failure) return false;
      if (!old && this.queries.size >= MOST_QUERIES)
        throw new Refusal(409, `A server runs at most ${MOST_QUERIES} queries. DELETE one first.`);
      const statement = await this.#prepare(text);
      const streams = streamsOf(text, statement);
      const starts = streams.map((stream) => this.#streamNamed(stream).log.end);
      const definition = { name, text, options, id: randomUUID(), streams, starts, answersBefore: old?.answers.count };
      const query = await this.#start(definition, statement);
      try {
        if (query.failure) throw query.failure;
        await this.#save(new Map(this.queries).set(name, query));
      } catch (error) {
        await this.#remove(query);
        throw error;
      }
      this.queries.set(name, query);
      if (old) await this.#remove(old);
      return !old;
    });
  }

  delete(name: string): Promise<void> {
    return this.#turns.take(async () => {
      const query = this.query(name);
      await this.#save(new Map([...this.queries].filter(([other]) => other !== name)));
      this.queries.delete(name);
      await this.#remove(query);
    });
  }

  close(): Promise<void> {
    return this.#turns.take(async () => {
      await Promise.all([...this.#streams.values()].map((stream) => stream.close()));
      await Promise.all([...this.queries.values()].map((query) => query.stop(true)));
      await this.#log.close();
      this.#unlock();
    });
  }

  async #resume(): Promise<void> {
    const { end } = this.#log;
    const definitions = end > 1 ? (JSON.parse((await this.#log.read(end - 1)).toString()) as Definition[]) : [];
    // A crash may have come between a change of the catalog and the removal of what that left unused.
    const ids = definitions.map(({ id }) => id);
    keepOnly(join(this.#folder, 'queries'), ids);
    keepOnly(join(this.#folder, 'streams'), definitions.flatMap(({ streams }) => streams).map(folderNameOf));
    for (const definition of definitions) {
      const statement = await this.#prepare(definition.text).catch(errorFrom);
      this.queries.set(definition.name, await this.#start(definition, statement));
    }
  }

  #prepare(text: string): Promise<Statement> {
    return prepareQuery(text, provisionsFor(text, this.#provisions));
  }

  async #start(definition: Definition, statement: Statement | Error): Promise<StandingQuery> {
    const folder = join(this.#folder, 'queries', definition.id);
    const streams = definition.streams.map((name) => this.#streamNamed(name));
    const query = new StandingQuery(definition, statement, streams, folder);
    for (const { readers } of streams) readers.add(query);
    await query.start(this.#cluster, join(folder, 'state'), provisionsFor(definition.text, this.#provisions));
    return query;
  }

  async #remove(query: StandingQuery): Promise<void> {
    for (const { readers } of query.streams) readers.delete(query);
    await query.stop(false);
    rmSync(join(this.#folder, 'queries', query.definition.id), { recursive: true, force: true });
    for (const stream of query.streams) {
      if (stream.readers.size > 0) stream.sweep().catch(() => {});
      else if (this.#streams.delete(stream.name)) await stream.remove();
    }
  }

  async #save(queries: ReadonlyMap<string, StandingQuery>): Promise<void> {
    const definitions = [...queries.values()].map(({ definition }) => definition);
    const { number } = await this.#log.append({}, [Buffer.from(JSON.stringify(definitions))]);
    this.#log.forgetBefore(number);
  }

  #streamNamed(name: string): Stream {
    const folder = join(this.#folder, 'streams', folderNameOf(name));
    const stream = this.#streams.get(name) ?? new Stream(name, folder);
    this.#streams.set(name, stream);
    return stream;
  }
}
