import { didYouMean, errorAt, type Place, type QueryError } from '../errors.ts';
import { tokenize, type Token } from './tokens.ts';

/** Walks through a query's tokens. Keywords are passed in upper case, and match in any. */
export class Cursor {
  readonly #tokens: readonly Token[];
  #at = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#at + ahead, this.#tokens.length - 1)];
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== 'end') this.#at++;
    return token;
  }

  /** The keyword or symbol that stands `ahead`, or '' for any other token. */
  keyword(ahead = 0): string {
    const { kind, text } = this.peek(ahead);
    return kind === 'word' || kind === 'symbol' ? text.toUpperCase() : '';
  }

  /** Whether these keywords or symbols come next, one after another. */
  sees(...keywords: string[]): boolean {
    return keywords.every((keyword, ahead) => this.keyword(ahead) === keyword);
  }

  accept(...keywords: string[]): boolean {
    if (!this.sees(...keywords)) return false;
    this.#at += keywords.length;
    return true;
  }

  expect(keyword: string, fix?: string): void {
    if (!this.accept(keyword)) throw this.expected(keyword, fix ?? `Put ${keyword} here.`, [keyword]);
  }

  oneOf<Keyword extends string>(keywords: readonly Keyword[], fix = ''): Keyword {
    const found = keywords.find((keyword) => this.accept(...keyword.split(' ')));
    if (found === undefined) throw this.expected(`one of ${keywords.join(', ')}`, fix, keywords);
    return found;
  }

  name(what = 'a name'): string {
    const { kind } = this.peek();
    if (kind !== 'word' && kind !== 'name') throw this.expected(what, 'A name with spaces goes in "double quotes".');
    return this.next().text;
  }

  number(what = 'a number'): number {
    if (this.peek().kind !== 'number') throw this.expected(what);
    return Number(this.next().text);
  }

  /** A whole number, 1 or more. */
  count(): number {
    const { kind, text } = this.peek();
    if (kind !== 'number' || !Number.isSafeInteger(+text) || +text < 1) throw this.expected('a whole number from 1 up');
    return this.number();
  }

  /** One or more items between commas. */
  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(',')) items.push(item());
    return items;
  }

  parenthesized<T>(inside: () => T): T {
    this.expect('(');
    const result = inside();
    this.expect(')');
    return result;
  }

  /** From the start of `first` to the end of the token last taken. */
  since(first: Place): Place {
    return { ...first, end: this.#tokens[Math.max(0, this.#at - 1)].place.end };
  }

  /** An error at the next token. If that looks like a slip for one of `candidates`, it says so. */
  expected(what: string, fix = '', candidates: readonly string[] = []): QueryError {
    const { kind, text, place } = this.peek();
    const found = kind === 'end' ? 'the query ends' : `found ${place.source.slice(place.start, place.end)}`;
    const guess = kind === 'word' ? didYouMean(text, candidates) : '';
    return errorAt(place, `Expected ${what}, but ${found}`, guess.trim() || fix);
  }
}
