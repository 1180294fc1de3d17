/** Takes the clauses of RSP-QL out of a query, and leaves plain SPARQL, in which SERVICE stands for WINDOW. */
import { errorAt, type Place } from '../../errors.ts';
import { UNITS, lengthOf, partsOfDuration, tidy, type Duration } from '../../time/durations.ts';
import type { Query } from './algebra.ts';

export interface Token {
  readonly text: string;
  readonly place: Place;
}

const LETTER = String.raw`\w\u00b7-\uffff`;
const TOKEN = new RegExp(
  [
    String.raw`#.*`,
    ...['"""', "'''"].map((quotes) => String.raw`${quotes}(?:\\[^]|[^\\])*?${quotes}`),
    ...['"', "'"].map((quote) => String.raw`${quote}(?:\\.|[^\\${quote}\n])*${quote}`),
    String.raw`<[^<>"{}|^\x60\s]*>`,
    String.raw`[?$@][${LETTER}]+`,
    String.raw`(?:[${LETTER}][${LETTER}.-]{0,99})?:(?:\.*(?:[${LETTER}:%-]|\\.))*`,
    String.raw`[${LETTER}]+(?:\.\d\w*)?|\.\d+|\S`,
  ].join('|'),
  'g',
);

/** Those of ISO 8601 that have no months or years, and nothing finer than a millisecond. */
const ISO_DURATION = /^P(\d+W)?(\d+D)?(T(\d+H)?(\d+M)?(\d+(\.\d{1,3})?S)?)?$/;
const NO_SERVICE = 'SERVICE is not supported: a query never opens a connection';
const WINDOW_FORM = 'A window is FROM NAMED WINDOW <w> ON <stream> [RANGE PT10S STEP PT1S].';
const REGISTER_FORM =
  'Write REGISTER STREAM <out> COMPUTED EVERY PT1S AS, with RSTREAM, ISTREAM or DSTREAM if you like.';

export class Clauses {
  readonly tokens: Token[];
  readonly windows: { name: Token; stream: Token; range: Duration; step: Duration | undefined }[] = [];
  reports: Query['reports'] = 'RSTREAM';
  output: Token | undefined;
  every: Duration | undefined;
  sparql = '';
  readonly #source: string;
  /** The offsets in `sparql` of the characters that the source does not have. */
  readonly #added: number[] = [];
  #copied = 0;
  #at = 0;
  #form = '';

  constructor(source: string) {
    this.#source = source;
    this.tokens = [...source.matchAll(TOKEN)]
      .filter(([text]) => !text.startsWith('#'))
      .map(({ 0: text, index }) => ({ text, place: { source, start: index, end: index + text.length } }));
    while (this.#at < this.tokens.length) {
      const { text, place } = this.tokens[this.#at];
      if (this.#take('REGISTER')) this.#register(place.start);
      else if (this.#take('FROM', 'NAMED', 'WINDOW')) this.#window(place.start);
      else if (this.#take('WINDOW')) this.#replace(place.start, 'SERVICE');
      else if (this.#take('SERVICE')) throw errorAt(place, NO_SERVICE, 'Give the data with --data.');
      else if (this.#take('DESCRIBE')) throw errorAt(place, 'DESCRIBE is not supported', 'Use CONSTRUCT.');
      // Traqula does not read a decimal that starts with its point.
      else if (++this.#at && /^\.\d/.test(text)) this.#replace(place.start, `0${text}`);
    }
    this.sparql += source.slice(this.#copied);
  }

  /** The token of the source at an offset in `sparql`, or the source's end. */
  placeAt(offset: number): Place {
    const at = offset - this.#added.filter((added) => added < offset).length;
    const end = this.#source.trimEnd().length;
    return this.tokens.find(({ place }) => place.end > at)?.place ?? { source: this.#source, start: end, end };
  }

  #register(start: number): void {
    this.#form = REGISTER_FORM;
    const reports = (['RSTREAM', 'ISTREAM', 'DSTREAM'] as const).find((word) => this.#take(word));
    if (reports) this.reports = reports;
    else this.#expect('STREAM');
    this.output = this.#iri();
    if (this.#take('COMPUTED', 'EVERY')) this.every = this.#duration();
    this.#expect('AS');
    this.#replace(start, '');
  }

  #window(start: number): void {
    this.#form = WINDOW_FORM;
    const name = this.#iri();
    this.#expect('ON');
    this.#take('STREAM');
    const stream = this.#iri();
    this.#expect('[');
    this.#expect('RANGE');
    const range = this.#duration();
    const step = this.#take('STEP') ? this.#duration() : undefined;
    this.#expect(']');
    this.windows.push({ name, stream, range, step });
    this.#replace(start, '');
  }

  #duration(): Duration {
    const text = this.tokens[this.#at]?.text.toUpperCase() ?? '';
    const all = ISO_DURATION.test(text) ? (partsOfDuration(text) ?? []) : [];
    const parts = all.filter(({ amount }) => amount > 0);
    const length = tidy(parts.reduce((sum, part) => sum + lengthOf(part), 0));
    if (!(length > 0 && length < 1000 * UNITS.year)) this.#fail('a duration, such as PT0.5S, PT10M or P1D');
    this.#at++;
    return parts.length === 1 ? parts[0] : { amount: length, unit: 'millisecond' };
  }

  #iri(): Token {
    if (!/^<.*>$|^[^"']*:/.test(this.tokens[this.#at]?.text ?? '')) this.#fail('an IRI');
    return this.tokens[this.#at++];
  }

  #take(...words: string[]): boolean {
    const isNext = words.every((word, ahead) => this.tokens[this.#at + ahead]?.text.toUpperCase() === word);
    if (isNext) this.#at += words.length;
    return isNext;
  }

  #expect(word: string): void {
    if (!this.#take(word)) this.#fail(word);
  }

  #fail(expected: string): never {
    throw errorAt(this.tokens[this.#at]?.place ?? this.placeAt(Infinity), `Expected ${expected}`, this.#form);
  }

  /** Puts `text`, with spaces to fill or with one character more, for the source from `start` to the last token read. */
  #replace(start: number, text: string): void {
    const { end } = this.tokens[this.#at - 1].place;
    this.sparql += this.#source.slice(this.#copied, start) + text.padEnd(end - start);
    if (text.length > end - start) this.#added.push(this.sparql.length - 1);
    this.#copied = end;
  }
}
