/** Cuts a stream, in text or in quads, into units of whole elements, which can then be read anywhere. */
import type { BaseQuad } from '@rdfjs/types';
import { Prologue } from '../../terms/iris.ts';
import { GENERATED_AT, REIFIES } from '../../terms/vocabulary.ts';
import { dateFromText } from '../../time/dates.ts';
import type { Zone } from '../../time/zone.ts';
import { IsoReader } from '../values/bytes.ts';
import { countBytes } from '../values/rows.ts';
import { keyOf } from './coding.ts';
import { dateFrom } from './elements.ts';
import { Pairing } from './pairing.ts';
import { StatementScanner } from './statements.ts';

/** Mostly one element. Several, where graphs and their dates do not stand side by side. */
export interface Unit<Content> {
  readonly content: Content;
  /** Its first line, or the number of its first quad. */
  readonly line: number;
  /** The latest date in the stream so far. It is only for merging streams: the workers read the dates again. */
  readonly time: number;
  /** Of text: the prefixes and the base at its start, and the bytes before it. */
  readonly prologue?: string;
  readonly offset?: number;
}

export interface Cutter<Content> {
  /** How many bytes or quads wait for the rest of their unit. */
  readonly held: number;
  readonly line: number;
  /** The units that `more` completes. Without it, the stream has ended. */
  cut(more?: Content): Unit<Content>[];
}

/** How far apart a graph and its date may be in a file or an array. A live stream cannot wait for that. */
export const PATIENCE = { bytes: 4 << 20, quads: 1 << 16 };

const DIRECTIVE = /^@?(?:prefix\s*([^\s:]*):|base)\s*<([^>]*)>/i;

/** Once there has been an element the time is a number, even if no date could be read. */
const later = (time: number, date: number): number => Math.max(time, Number.isNaN(date) ? -Number.MAX_VALUE : date);

export class TextCutter implements Cutter<Buffer> {
  line = 1;
  readonly #isLive: boolean;
  readonly #pairing: Pairing;
  readonly #zone: Zone;
  readonly #dates: IsoReader;
  readonly #scanner = new StatementScanner();
  readonly #prologue = new Prologue();
  #unitPrologue = '';
  /** From the start of the current unit on. */
  #bytes: Buffer = Buffer.alloc(0);
  /** The last graph name that was read, which the next statement is likely to repeat. */
  #named: { bytes: Buffer; start: number; length: number; name: string } | undefined;
  #offset = 0;
  #scanned = 0;
  #time = -Infinity;

  constructor(isLive: boolean, zone: Zone) {
    this.#isLive = isLive;
    this.#pairing = new Pairing(isLive ? 0 : PATIENCE.bytes);
    this.#zone = zone;
    this.#dates = new IsoReader(zone);
  }

  get held(): number {
    return this.#bytes.length;
  }

  cut(more?: Buffer): Unit<Buffer>[] {
    const bytes = Buffer.concat([this.#bytes, more ?? Buffer.from('\n')]);
    const scanner = this.#scanner;
    const units: Unit<Buffer>[] = [];
    let [start, at] = [0, this.#scanned];
    const cutHere = (time: number): void => {
      const content = bytes.subarray(start, at);
      units.push({ content, line: this.line, time, prologue: this.#unitPrologue, offset: this.#offset + start });
      this.line += countBytes(content, 10);
      this.#unitPrologue = this.#prologue.text;
      start = at;
    };
    let isInQuads = true;
    for (let end; (end = scanner.next(bytes, at)) >= 0; at = end) {
      const before = this.#time;
      isInQuads = scanner.kind === 'quad';
      if (this.#see(bytes, this.#offset + at) && before > -Infinity && at > start) cutHere(before);
    }
    // More quads of the same graph may follow, but a live stream's block is taken for all of its graph.
    const isWhole = this.#isLive && this.#pairing.isSettled && !(isInQuads && this.#pairing.current !== undefined);
    if (!more) at = bytes.length;
    if (at > start && (!more || isWhole)) cutHere(this.#time);
    this.#bytes = bytes.subarray(start);
    this.#offset += start;
    this.#scanned = at - start;
    return units;
  }

  /** Takes in the statement that the scanner has found. True if the stream can be cut before it. */
  #see(bytes: Buffer, position: number): boolean {
    const scanner = this.#scanner;
    const { kind, nameStart, nameEnd, dateStart, dateEnd } = scanner;
    if (kind === 'triples' && dateEnd === 0) return false;
    if (kind === 'default') {
      const inside = Buffer.concat([bytes.subarray(nameStart, nameEnd), Buffer.from('\n.\n')]);
      const wasSettled = this.#pairing.isSettled;
      for (let at = 0; (at = scanner.next(inside, at)) >= 0;) this.#see(inside, position);
      return wasSettled;
    }
    if (kind === 'directive') {
      const match = DIRECTIVE.exec(bytes.toString('utf8', nameStart, nameEnd));
      this.#named = undefined;
      if (match) this.#prologue.declare(match[1], match[2]);
      return false;
    }
    let time = kind === 'triples' ? this.#dates.date(bytes, dateStart, dateEnd) : NaN;
    if (kind === 'triples' && Number.isNaN(time))
      time = dateFromText(bytes.toString('utf8', dateStart, dateEnd), this.#zone);
    this.#time = later(this.#time, time);
    return this.#pairing.see(this.#nameAt(bytes, nameStart, nameEnd), kind === 'triples', position);
  }

  #nameAt(bytes: Buffer, start: number, end: number): string {
    const last = this.#named;
    if (last?.bytes === bytes && last.length === end - start) {
      let at = last.length - 1;
      while (at >= 0 && bytes[start + at] === bytes[last.start + at]) at--;
      if (at < 0) return last.name;
    }
    const name = this.#nameFrom(bytes.toString('utf8', start, end));
    this.#named = { bytes, start, length: end - start, name };
    return name;
  }

  /** Names need only match their own, so the usual kind of relative IRI is resolved in the quickest way. */
  #nameFrom(text: string): string {
    const { base } = this.#prologue;
    if (!base || !/^<\w[\w/-]*>$/.test(text)) return this.#prologue.expand(text);
    return base.slice(0, base.lastIndexOf('/') + 1) + text.slice(1, -1);
  }
}

export const inGraphOf = ({ graph }: BaseQuad, { subject, predicate, object }: BaseQuad): BaseQuad =>
  ({ subject, predicate, object, graph }) as BaseQuad;

export class QuadCutter implements Cutter<readonly BaseQuad[]> {
  line = 1;
  readonly #pairing: Pairing;
  readonly #zone: Zone;
  #quads: BaseQuad[] = [];
  /** A program's own N3.js gives the reifier of a nested `<< << … >> … >>` in the default graph, just before the outer one. */
  readonly #nested: BaseQuad[] = [];
  #time = -Infinity;
  #date = '';

  constructor(isLive: boolean, zone: Zone) {
    this.#pairing = new Pairing(isLive ? 0 : PATIENCE.quads);
    this.#zone = zone;
  }

  get held(): number {
    return this.#quads.length + this.#nested.length;
  }

  cut(more?: readonly BaseQuad[]): Unit<readonly BaseQuad[]>[] {
    const pairing = this.#pairing;
    const units: Unit<BaseQuad[]>[] = [];
    const cutHere = (): void => {
      if (this.#quads.length > 0) units.push({ content: this.#quads, line: this.line, time: this.#time });
      this.line += this.#quads.length;
      this.#quads = [];
    };
    for (const quad of more ?? []) {
      const graph = keyOf(quad.graph);
      const isReifier = quad.predicate.value === REIFIES;
      if (isReifier && graph === '') {
        this.#nested.push(quad);
        continue;
      }
      const isDate = graph === '' && quad.predicate.value === GENERATED_AT && quad.subject.termType !== 'Quad';
      if ((isDate || graph !== '') && pairing.see(isDate ? keyOf(quad.subject) : graph, isDate, this.line + this.held))
        cutHere();
      if (isDate && quad.object.termType === 'Literal' && keyOf(quad.object) !== this.#date) {
        this.#date = keyOf(quad.object);
        this.#time = later(this.#time, dateFrom(this.#date, this.#zone));
      }
      if (this.#nested.length > 0)
        for (const inner of this.#nested.splice(0)) this.#quads.push(isReifier ? inGraphOf(quad, inner) : inner);
      this.#quads.push(quad);
    }
    if (!more || (pairing.isSettled && pairing.current === undefined)) cutHere();
    return units;
  }
}
