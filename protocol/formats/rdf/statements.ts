/**
 * Finds where the statements of TriG or N-Quads end, and which graph each is about, without parsing them. It takes
 * whatever it is given: errors are for the parser to find.
 */
const [NEWLINE, QUOTE, HASH, APOSTROPHE, POINT, LESS, MORE, AT, BACKSLASH, CARET, OPEN, BAR, CLOSE] =
  Buffer.from('\n"#\'.<>@\\^{|}');

const flagged = (characters: string): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => +characters.includes(String.fromCharCode(byte)));
const SPACES = flagged(' \t\r\n');
const ENDS_WORD = flagged(' \t\r\n"#\'<>^{|}()[];,~');
const ENDS_IRI = flagged('> \n"');
const MATTERS_IN_GRAPH = flagged('"#\'<\\{}');
const [OPENS, CLOSES] = [flagged('(['), flagged(')]')];
const DATE_PREDICATE = Buffer.from('generatedAtTime');
const DIRECTIVE_INITIALS = flagged('pPbBvV');
const DIRECTIVE = /^(prefix|base|version)$/i;

/** `graph` is a block with a name, and `default` one without. `triples` are in the default graph. */
export type StatementKind = 'directive' | 'graph' | 'default' | 'quad' | 'triples';

export class StatementScanner {
  kind: StatementKind = 'triples';
  /** Of the graph, or of the subject of `triples`. For `default`, its inside. */
  nameStart = 0;
  nameEnd = 0;
  /** The inside of the literal after prov:generatedAtTime. Both are 0 if there is none. */
  dateStart = 0;
  dateEnd = 0;

  /** What has been seen of the statement: its terms, outside any brackets, and where the first and the last stand. */
  #terms = 0;
  #lastStart = 0;
  #lastEnd = 0;
  #isDateNext = false;
  /** The terms of a directive that has no full stop. */
  #directiveTerms = 0;

  /** The end of the first statement from `start` on, or -1 if `bytes` does not hold all of it. */
  next(bytes: Buffer, start: number): number {
    let depth = 0;
    let isPlain = true;
    let isDatatype = false;
    this.#terms = this.#directiveTerms = this.dateStart = this.dateEnd = 0;
    this.#isDateNext = false;
    for (let at = start, end; at + 1 < bytes.length; at = end) {
      const byte = bytes[at];
      const following = bytes[(end = at + 1)];
      let isTerm = false;
      if (SPACES[byte]) continue;
      if (byte === OPEN && following !== BAR) return this.#block(end, endOfGraph(bytes, end));
      if (byte === POINT && (following - 48) >>> 0 > 9) {
        if (this.#terms > 0 && bytes[this.nameStart] === AT) return this.#found('directive', this.nameStart, end, end);
        if (isPlain && this.#terms === 4) return this.#found('quad', this.#lastStart, this.#lastEnd, end);
        return this.#found('triples', this.nameStart, this.nameEnd, end);
      }
      if ((byte === LESS || byte === MORE) && following === byte) {
        depth += byte === LESS ? 1 : -1;
        isTerm = byte === MORE;
        end++;
      } else if (byte === LESS || byte === QUOTE || byte === APOSTROPHE) {
        end = byte === LESS ? endOfIri(bytes, end) : endOfString(bytes, at);
        isTerm = true;
      } else if (byte === HASH) end = endOfLine(bytes, at);
      else if (byte === CARET) isDatatype = true;
      else if (OPENS[byte]) depth++;
      else if (CLOSES[byte]) isTerm = --depth === 0;
      else if (ENDS_WORD[byte]) isPlain = false;
      else {
        end = endOfWord(bytes, at);
        isTerm = byte !== AT || this.#terms === 0;
      }

      if (end > bytes.length) break;
      if (!isTerm || depth > 0) continue;
      if (isDatatype) isDatatype = false;
      else if (this.#term(bytes, at, end) === this.#directiveTerms)
        return this.#found('directive', this.nameStart, end, end);
    }
    return -1;
  }

  /** Gives the number of terms so far. */
  #term(bytes: Buffer, start: number, end: number): number {
    // A date that is no string still dates its graph, so that it is reported as a bad date.
    if (this.#isDateNext) {
      const quotes = +(bytes[start] === QUOTE);
      this.dateStart = start + quotes;
      this.dateEnd = end - quotes;
    }
    this.#isDateNext = endsWith(bytes, bytes[end - 1] === MORE ? end - 1 : end, DATE_PREDICATE);
    this.#lastStart = start;
    this.#lastEnd = end;
    if (this.#terms === 0) {
      this.nameStart = start;
      this.nameEnd = end;
      const isDirective =
        end - start <= 7 && DIRECTIVE_INITIALS[bytes[start]] && DIRECTIVE.test(bytes.toString('latin1', start, end));
      if (isDirective) this.#directiveTerms = end - start === 'prefix'.length ? 3 : 2;
    }
    return ++this.#terms;
  }

  #block(inside: number, end: number): number {
    return this.#terms > 0
      ? this.#found('graph', this.#lastStart, this.#lastEnd, end)
      : this.#found('default', inside, end - 1, end);
  }

  #found(kind: StatementKind, nameStart: number, nameEnd: number, end: number): number {
    this.kind = kind;
    this.nameStart = nameStart;
    this.nameEnd = nameEnd;
    return end;
  }
}

function endsWith(bytes: Buffer, end: number, suffix: Buffer): boolean {
  let at = suffix.length - 1;
  while (at >= 0 && bytes[end - suffix.length + at] === suffix[at]) at--;
  return at < 0;
}

// Each of these gives a place past the end of `bytes` if the token may go on.

function endOfLine(bytes: Buffer, start: number): number {
  return bytes.indexOf(NEWLINE, start) + 1 || bytes.length + 1;
}

function endOfIri(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && !ENDS_IRI[bytes[at]]) at++;
  return at + 1;
}

function endOfWord(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && !ENDS_WORD[bytes[at]]) at += bytes[at] === BACKSLASH ? 2 : 1;
  if (at >= bytes.length) return bytes.length + 1;
  while (bytes[at - 1] === POINT && bytes[at - 2] !== BACKSLASH) at--;
  return at;
}

/** A short string that is not closed ends with its line. */
function endOfString(bytes: Buffer, start: number): number {
  const quote = bytes[start];
  const isLong = bytes[start + 1] === quote && bytes[start + 2] === quote;
  for (let at = start + (isLong ? 3 : 1); at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === BACKSLASH) at++;
    else if (!isLong && (byte === quote || byte === NEWLINE)) return at + 1;
    else if (byte === quote && bytes[at + 1] === quote && bytes[at + 2] === quote) return at + 3;
  }
  return bytes.length + 1;
}

/** Or -1. A graph that is not closed ends before the line on which another opens. */
function endOfGraph(bytes: Buffer, start: number): number {
  for (let at = start; at < bytes.length;) {
    let byte = bytes[at];
    while (!MATTERS_IN_GRAPH[byte] && ++at < bytes.length) byte = bytes[at];
    if (at === bytes.length) break;
    if (byte === LESS) at = bytes[at + 1] === LESS ? at + 2 : endOfIri(bytes, at + 1);
    else if (byte === QUOTE || byte === APOSTROPHE) at = endOfString(bytes, at);
    else if (byte === HASH) at = endOfLine(bytes, at);
    else if (byte === BACKSLASH || (byte === OPEN && (bytes[at + 1] ?? BAR) === BAR)) at += 2;
    else if (byte === CLOSE && bytes[at - 1] === BAR) at++;
    else if (byte === CLOSE) return at + 1;
    else return bytes.lastIndexOf(NEWLINE, at) >= start ? bytes.lastIndexOf(NEWLINE, at) : at;
  }
  return -1;
}
