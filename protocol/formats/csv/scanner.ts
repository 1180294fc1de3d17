/** Finds the rows and fields of delimited text. It reads no value. */

export const LINE_FEED = 10;
export const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;

/** The bytes that part fields and rows. Where the separator is a space, a run of spaces is one. */
export type Delimiters = { readonly separator: number; readonly newline: number };

/** A quote is special only at the start of a field, so that 5" stays as typed. */
function opensField(bytes: Buffer, quote: number, { separator, newline }: Delimiters): boolean {
  let before = quote - 1;
  while (before >= 0 && bytes[before] === SPACE && separator !== SPACE) before--;
  return before < 0 || bytes[before] === separator || bytes[before] === newline;
}

/** The position after the quote that closes the one at `open`, or -1. */
function afterClosingQuote(bytes: Buffer, open: number): number {
  for (let at = open + 1; at < bytes.length; at++) {
    if (bytes[at] === QUOTE && bytes[++at] !== QUOTE) return at;
  }
  return -1;
}

/** The length of the whole rows at the start of `bytes`. It reads as little of their end as it can. */
export function wholeRows(bytes: Buffer, delimiters: Delimiters): number {
  const end = bytes.lastIndexOf(delimiters.newline) + 1;
  for (let before = end; ;) {
    const start = surelyUnquoted(bytes, before, delimiters);
    const cut = lastEndOfRow(bytes, start, end, delimiters);
    if (cut > 0 || start === 0) return cut;
    before = end - 2 * (end - start + 1);
  }
}

/**
 * A place ahead of `before` that is outside quotes, whatever came earlier; or 0. A lone quote that cannot open a field
 * is either its end or mere text.
 */
function surelyUnquoted(bytes: Buffer, before: number, delimiters: Delimiters): number {
  for (let at = before; at > 0 && (at = bytes.lastIndexOf(QUOTE, at - 1)) > 0;) {
    if (bytes[at - 1] !== QUOTE && bytes[at + 1] !== QUOTE && !opensField(bytes, at, delimiters)) return at + 1;
  }
  return 0;
}

/** The position after the last newline that is outside quotes, as `start` is; or 0. `end` comes after a newline. */
function lastEndOfRow(bytes: Buffer, start: number, end: number, delimiters: Delimiters): number {
  let rowStart = 0;
  for (let at = start; at < end;) {
    const quote = bytes[at + 1] === QUOTE && bytes[at] !== QUOTE ? at + 1 : bytes.indexOf(QUOTE, at);
    if (quote < 0 || quote >= end) break;
    let before = quote;
    while (before > at && bytes[before - 1] !== delimiters.newline) before--;
    if (before > at) rowStart = before;
    at = opensField(bytes, quote, delimiters) ? afterClosingQuote(bytes, quote) : quote + 1;
    if (at < 0 || at >= end) return rowStart;
  }
  return end;
}

/** Scans one row at a time. `bytes` ends with a newline. */
export class RowScanner {
  /** Where the next row starts. */
  at = 0;
  lines = 0;
  /** What is wrong with the last row's quotes. */
  flaw: string | undefined;
  /** Whether any row so far has had a quote that is never closed. */
  hasOpenQuote = false;
  readonly #bytes: Buffer;
  readonly #delimiters: Delimiters;

  constructor(bytes: Buffer, delimiters: Delimiters) {
    this.#bytes = bytes;
    this.#delimiters = delimiters;
  }

  /** Counts the next row's fields, and writes from `base` on where the first `width` + 1 of them start. */
  scan(starts: Int32Array, base: number, width: number): number {
    const bytes = this.#bytes;
    const { separator, newline } = this.#delimiters;
    let at = separator === SPACE ? this.#afterSpaces(this.at) : this.at;
    let fields = 0;
    this.flaw = undefined;
    starts[base] = at;
    for (;;) {
      const byte = bytes[at++];
      if (byte > QUOTE) {
        if (byte === separator && ++fields <= width) starts[base + fields] = at;
      } else if (byte === newline) break;
      else if (byte === QUOTE) at = this.#afterQuoted(at - 1);
      else if (byte === separator) {
        if (byte === SPACE) at = this.#afterSpaces(at);
        const isTrailing = byte === SPACE && (bytes[at] === newline || bytes[at] === RETURN);
        if (!isTrailing && ++fields <= width) starts[base + fields] = at;
      }
    }
    if (++fields <= width) starts[base + fields] = at;
    this.at = at;
    this.lines++;
    return fields;
  }

  #afterSpaces(start: number): number {
    let at = start;
    while (this.#bytes[at] === SPACE) at++;
    return at;
  }

  #afterQuoted(quote: number): number {
    const bytes = this.#bytes;
    if (!opensField(bytes, quote, this.#delimiters)) return quote + 1;
    let end = afterClosingQuote(bytes, quote);
    const { separator, newline } = this.#delimiters;
    const next = bytes[separator === SPACE ? end : this.#afterSpaces(end)];
    this.hasOpenQuote ||= end < 0;
    if (end < 0) this.flaw = 'has a quote that is never closed';
    else if (next !== separator && next !== newline && next !== RETURN)
      this.flaw = 'has text after a closing quote. A quote inside quotes is written twice';
    if (end < 0) end = bytes.indexOf(newline, quote);
    for (let at = quote; at < end; at++) this.lines += +(bytes[at] === this.#delimiters.newline);
    return end;
  }
}

/** True if the stretch holds only separators, quotes and white space. */
export function isBlank(bytes: Buffer, start: number, end: number, separator: number): boolean {
  for (let at = start; at < end; at++) {
    if (bytes[at] > SPACE && bytes[at] !== separator && bytes[at] !== QUOTE) return false;
  }
  return true;
}

/** A field's text: without the spaces around it, or exactly what stands between its quotes. */
export function fieldText(bytes: Buffer, start: number, end: number): string {
  return unquoted(bytes.toString('utf8', start, Math.max(start, end)));
}

/** The texts of a row's first fields, from the `starts` that a scan has written. */
export function fieldTexts(bytes: Buffer, starts: Int32Array, length: number): string[] {
  return Array.from({ length }, (_, field) => fieldText(bytes, starts[field], starts[field + 1] - 1));
}

export function unquoted(field: string): string {
  const text = field.trim();
  return text.length > 1 && text[0] === '"' && text.endsWith('"') ? text.slice(1, -1).replaceAll('""', '"') : text;
}
