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

  /** The end of the first statement from `start` on, or -1 if `bytes` does not hold all of it. */
  next(bytes: Buffer, start: number): number {
    let [terms, depth, isPlain, isDatatype, isDateNext] = [0, 0, true, false, false];
    let [firstStart, firstEnd, lastStart, lastEnd, directiveTerms] = [0, 0, 0, 0, 0];
    this.dateStart = this.dateEnd = 0;
    for (let at = start, end = start; at < bytes.length; at = end) {
      const byte = bytes[at];
      const following = bytes[(end = at + 1)];
      let isTerm = false;
      if (SPACES[byte]) continue;
      if (byte === HASH) end = endOfLine(bytes, at);
      else if (byte === OPEN && following !== BAR) {
        end = endOfGraph(bytes, end);
        return terms > 0 ? this.#found('graph', lastStart, lastEnd, end) : this.#found('default', at + 1, end - 1, end);
      } else if (byte === POINT && !((following - 48) >>> 0 <= 9 && following !== undefined)) {
        if (following === undefined) return -1;
        if (bytes[firstStart] === AT) return this.#found('directive', firstStart, end, end);
        return isPlain && terms === 4
          ? this.#found('quad', lastStart, lastEnd, end)
          : this.#found('triples', firstStart, firstEnd, end);
      } else if ((byte === LESS || byte === MORE) && following === byte) {
        depth += byte === LESS ? 1 : -1;
        isTerm = byte === MORE;
        end++;
      } else if (byte === LESS) [end, isTerm] = [endOfIri(bytes, end), true];
      else if (byte === QUOTE || byte === APOSTROPHE) {
        [end, isTerm] = [endOfString(bytes, at), true];
        if (isDateNext) [this.dateStart, this.dateEnd] = [at + 1, end - 1];
      } else if (byte === CARET) isDatatype = true;
      else if (OPENS[byte]) depth++;
      else if (CLOSES[byte]) isTerm = --depth === 0;
      else if (ENDS_WORD[byte]) isPlain = false;
      else [end, isTerm] = [endOfWord(bytes, at), byte !== AT || terms === 0];

      if (end > bytes.length) return -1;
      if (!isTerm || depth > 0) continue;
      if (isDatatype) {
        isDatatype = false;
        continue;
      }
      // A date that is no string still dates its graph, so that it is reported as a bad date.
      if (isDateNext && this.dateEnd === 0) [this.dateStart, this.dateEnd] = [at, end];
      isDateNext = endsWith(bytes, bytes[end - 1] === MORE ? end - 1 : end, DATE_PREDICATE);
      [lastStart, lastEnd] = [at, end];
      if (++terms === 1) {
        [firstStart, firstEnd] = [at, end];
        if (end - at <= 7 && byte > AT && byte !== 95 && DIRECTIVE.test(bytes.toString('latin1', at, end)))
          directiveTerms = end - at === 6 ? 3 : 2;
      }
      if (terms === directiveTerms) return this.#found('directive', firstStart, end, end);
    }
    return -1;
  }

  #found(kind: StatementKind, nameStart: number, nameEnd: number, end: number): number {
    [this.kind, this.nameStart, this.nameEnd] = [kind, nameStart, nameEnd];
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
    const byte = bytes[at];
    if (!MATTERS_IN_GRAPH[byte]) at++;
    else if (byte === LESS) at = bytes[at + 1] === LESS ? at + 2 : endOfIri(bytes, at + 1);
    else if (byte === QUOTE || byte === APOSTROPHE) at = endOfString(bytes, at);
    else if (byte === HASH) at = endOfLine(bytes, at);
    else if (byte === BACKSLASH || (byte === OPEN && (bytes[at + 1] ?? BAR) === BAR)) at += 2;
    else if (byte === CLOSE && bytes[at - 1] === BAR) at++;
    else if (byte === CLOSE) return at + 1;
    else return bytes.lastIndexOf(NEWLINE, at) >= start ? bytes.lastIndexOf(NEWLINE, at) : at;
  }
  return -1;
}
