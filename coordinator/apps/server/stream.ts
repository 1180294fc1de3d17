import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { errorFrom, quoted } from '../../../protocol/errors.ts';
import { excessOf } from '../../connectors/body.ts';
import { lengthOf, type Pieces } from '../../connectors/pieces.ts';
import type { Delivery } from '../../contract/delivery.ts';
import { Turns } from '../../waiting/turns.ts';
import { Log, checksumOf, type Entry } from './log.ts';
import { Refusal } from './refusal.ts';
import type { Report, StandingQuery } from './standing-query.ts';

const KEPT_KEYS = 100_000;
const FILE_BYTES = 16 << 20;

export interface Receipt {
  /** The body's number in its stream. */
  readonly body: number;
  /** Set if its key had been used, so that nothing was counted this time. */
  readonly duplicate?: true;
  readonly queries?: Readonly<Record<string, Report>>;
}

/** What is remembered of a body that came with a key. */
type Keyed = [key: string, number: number, length: number, checksum: number];

const keyedFrom = ({ label: { key }, number, length, checksum }: Entry<{ key: string }>): Keyed[] =>
  key ? [[key, number, length, checksum]] : [];

/** A named stream: each body goes into its log once, and from there to every query that reads it. */
export class Stream {
  readonly name: string;
  readonly log: Log<{ key: string; arrival: number }>;
  readonly readers = new Set<StandingQuery>();
  /** The keys of the bodies that the log has forgotten. */
  readonly #oldKeys: Log<{ keys: Keyed[] }>;
  readonly #keys = new Map<string, Keyed>();
  readonly #underWay = new Map<string, Promise<unknown>>();
  readonly #turns = new Turns();
  /** The bodies that have yet to be counted, oldest first. */
  readonly #waiting = new Set<{ readonly arrival: number }>();
  readonly #folder: string;
  #sweptFile = 0;
  #isRemoved = false;

  constructor(name: string, folder: string) {
    this.name = name;
    this.#folder = folder;
    this.log = new Log(join(folder, 'bodies'), FILE_BYTES);
    this.#oldKeys = new Log(join(folder, 'keys'), FILE_BYTES / 16);
    for (const { label } of this.#oldKeys.entries) this.#remember(label.keys);
    this.#remember(this.log.entries.flatMap(keyedFrom));
  }

  /** Every body that arrived before this date has been counted. */
  get countedUpTo(): number {
    const [oldest] = this.#waiting;
    return oldest?.arrival ?? Date.now();
  }

  /** Resolves once the body is durable, and every query has counted it. */
  async post(body: Pieces, key = ''): Promise<Receipt> {
    const waiting = { arrival: Date.now() };
    this.#waiting.add(waiting);
    return this.#addOnce(body, key).finally(() => this.#waiting.delete(waiting));
  }

  /** Forgets the bodies that no query could need again. */
  sweep(): Promise<void> {
    return this.#turns.take(async () => {
      if (this.#isRemoved) return;
      const needs = await Promise.all([...this.readers].map((reader) => reader.oldestNeeded(this)));
      const needed = Math.min(this.log.end, ...needs);
      const forgotten = this.log.before(needed);
      const keys = forgotten.flatMap(keyedFrom);
      if (keys.length > 0) await this.#oldKeys.append({ keys });
      if (forgotten.length > 0) this.log.forgetBefore(forgotten[0].number + forgotten.length);
      let kept = 0;
      const oldest = this.#oldKeys.entries.findLast(({ label }) => (kept += label.keys.length) >= KEPT_KEYS);
      this.#oldKeys.forgetBefore(oldest?.number ?? 0);
    });
  }

  async close(): Promise<void> {
    await this.#turns.take(() => Promise.all([this.log.close(), this.#oldKeys.close()]));
  }

  /** For a stream that no query reads. Its keys go too, since a later query has counted none of their bodies. */
  async remove(): Promise<void> {
    this.#isRemoved = true;
    await this.close();
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #addOnce(body: Pieces, key: string): Promise<Receipt> {
    const checksum = checksumOf(body);
    if (!key) return this.#add(body, checksum, key);
    while (this.#underWay.has(key)) await this.#underWay.get(key);
    const earlier = this.#keys.get(key);
    if (earlier && (earlier[2] !== lengthOf(body) || earlier[3] !== checksum))
      throw new Refusal(422, `The Idempotency-Key ${quoted(key)} came with another body. Give each body its own.`);
    if (earlier) return { body: earlier[1], duplicate: true };
    const added = this.#add(body, checksum, key);
    const forget = (): unknown => this.#underWay.delete(key);
    this.#underWay.set(key, added.then(forget, forget));
    return added;
  }

  async #add(body: Pieces, checksum: number, key: string): Promise<Receipt> {
    const excess = excessOf(body);
    if (excess) throw new Refusal(413, excess);
    const [taker, batches] = await this.#firstTaker(body);
    if (this.#isRemoved) throw this.#gone();
    const entry = await this.log.append({ key, arrival: Date.now() }, body, checksum);
    this.#remember(keyedFrom(entry));
    const counted = this.#turns.take(async () => {
      const reports: [string, Report][] = [];
      // One at a time, since each has its own copy of the body.
      for (const reader of this.readers) {
        const report = await reader.take(this, entry.number, body, reader === taker ? batches : undefined);
        reports.push([reader.name, report]);
      }
      return Object.fromEntries(reports);
    });
    // A sweep that fails loses nothing, and the next file brings another.
    if (entry.file !== this.#sweptFile) this.sweep().catch(() => {});
    this.#sweptFile = entry.file;
    return { body: entry.number, queries: await counted };
  }

  /** A body that no query can use is refused. */
  async #firstTaker(body: Pieces): Promise<[StandingQuery, Delivery[] | undefined]> {
    const reasons = [];
    for (const reader of this.readers) {
      try {
        return [reader, await reader.check(this, body)];
      } catch (error) {
        reasons.push(`${reader.name}: ${errorFrom(error).message}`);
      }
    }
    if (this.readers.size === 0) throw this.#gone();
    throw new Refusal(422, `No query can use this body, so none of it was kept.\n${reasons.join('\n')}`);
  }

  #gone(): Refusal {
    return new Refusal(404, `No query reads the stream ${quoted(this.name)} any more.`);
  }

  #remember(all: readonly Keyed[]): void {
    for (const keyed of all) this.#keys.set(keyed[0], keyed);
    if (this.#keys.size < 1.1 * KEPT_KEYS) return;
    for (const key of [...this.#keys.keys()].slice(0, -KEPT_KEYS)) this.#keys.delete(key);
  }
}
