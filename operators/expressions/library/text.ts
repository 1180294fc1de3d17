/** The functions on text. They count code points, as SQL does. */
import { charactersOf, textFrom } from '../../../protocol/columns/code-points.ts';
import { ValueError } from '../../../protocol/errors.ts';
import type { Form } from '../compiler.ts';
import { define, fixedText, prepare } from './signature.ts';

const MAX_TEXT_LENGTH = 1_000_000;

function bounded(length: number): number {
  if (length > MAX_TEXT_LENGTH) throw new ValueError(`the text would be longer than ${MAX_TEXT_LENGTH} characters`);
  return Math.max(0, length);
}

const lengthOf = (text: string): number => charactersOf(text).length;
const slice = (text: string, start: number, end?: number): string => textFrom(charactersOf(text).slice(start, end));

/** One character at a time, and each to one character, as in DuckDB. JavaScript would make SS of ß. */
function inCase(change: (text: string) => string, exceptions: Partial<Record<string, string>>): typeof change {
  const changeOne = (character: string): string =>
    exceptions[character] ?? (lengthOf(change(character)) === 1 ? change(character) : character);
  return (text) => (/[^ -~]/.test(text) ? Array.from(text, changeOne).join('') : change(text));
}

const lower = inCase((text) => text.toLowerCase(), { İ: 'i' });
const upper = inCase((text) => text.toUpperCase(), { ß: 'ẞ' });

/** The source of a regular expression for each piece of a LIKE pattern between its % signs. */
function piecesOf(pattern: string, escape: string, fold: (text: string) => string): string[] {
  if (lengthOf(escape) > 1) throw new ValueError('ESCAPE takes one character');
  const pieces = [''];
  let isEscaped = false;
  for (const character of pattern) {
    const isSpecial: boolean = !isEscaped;
    isEscaped = isSpecial && character === escape;
    if (isEscaped) continue;
    if (isSpecial && character === '%') pieces.push('');
    else if (isSpecial && character === '_') pieces[pieces.length - 1] += '.';
    else pieces[pieces.length - 1] += `\\u{${fold(character).codePointAt(0)?.toString(16)}}`;
  }
  if (isEscaped) throw new ValueError('The pattern ends in its ESCAPE character');
  return pieces;
}

/** The pieces between the % signs are found one after another, so no pattern can make matching backtrack. */
function like(fold: (text: string) => string): Form {
  return prepare(['text', 'text', 'text?'], 'boolean', (site) => {
    const escape = site.literals.length > 2 ? fixedText(site, 2, 'escape character') : '';
    const pieces = piecesOf(fixedText(site, 1, 'pattern'), escape, fold);
    const regexes = pieces.map(
      (source, at) => new RegExp(at === pieces.length - 1 ? `${source}$` : source, `su${at === 0 ? 'y' : 'g'}`),
    );
    return (given: string) => {
      const text = fold(given);
      let at = 0;
      for (const regex of regexes) {
        regex.lastIndex = at;
        if (!regex.test(text)) return 0;
        at = regex.lastIndex;
      }
      return 1;
    };
  });
}

function replace(text: string, old: string, fresh: string): string {
  const pieces = old ? text.split(old) : [text];
  bounded((pieces.length - 1) * (fresh.length - old.length));
  return pieces.join(fresh);
}

const ofText = (fn: (text: string) => string): Form => define(['text'], 'text', fn);
const testOfTwo = (test: (text: string, part: string) => boolean): Form =>
  define(['text', 'text'], 'boolean', (text: string, part: string) => +test(text, part));

function padding(join: (text: string, padding: string) => string): Form {
  return define(['text', 'number', 'text?'], 'text', (text: string, wanted: number, fill = ' '): string => {
    const lacking = bounded(wanted) - lengthOf(text);
    if (lacking <= 0) return slice(text, 0, bounded(wanted));
    if (fill === '') throw new ValueError('there is nothing to pad with');
    return join(text, slice(fill.repeat(Math.ceil(lacking / lengthOf(fill))), 0, lacking));
  });
}

/** Takes off spaces, or the given characters. */
function trimming(trimsStart: boolean, trimsEnd: boolean): Form {
  return define(['text', 'text?'], 'text', (text: string, unwanted?: string): string => {
    const characters = charactersOf(text);
    const goes = (at: number): boolean => unwanted?.includes(characters[at]) ?? /\p{Zs}/u.test(characters[at]);
    let [start, end] = [0, characters.length];
    if (trimsStart) while (start < end && goes(start)) start++;
    if (trimsEnd) while (start < end && goes(end - 1)) end--;
    return textFrom(characters.slice(start, end));
  });
}

/** A negative start counts from the end, and a negative length takes what stands before the start. */
const substring = define(['text', 'number', 'number?'], 'text', (text: string, start: number, length = Infinity) => {
  const from = start < 0 ? lengthOf(text) + start : start - 1;
  return slice(text, Math.max(0, Math.min(from, from + length)), Math.max(0, from, from + length));
});

function splitPart(text: string, mark: string, place: number): string {
  const parts = mark === '' ? charactersOf(text) : text.split(mark);
  return place === 0 ? '' : (parts.at(place > 0 ? place - 1 : place) ?? '');
}

function position(text: string, part: string): number {
  const at = text.indexOf(part);
  return at < 0 ? 0 : lengthOf(text.slice(0, at)) + 1;
}

export const TEXT_FUNCTIONS: Record<string, Form> = {
  '||': define(['text', 'text'], 'text', (a: string, b: string) => a + b),
  LIKE: like(String),
  ILIKE: like(lower),
  TEXT: ofText(String),
  LOWER: ofText(lower),
  UPPER: ofText(upper),
  TRIM: trimming(true, true),
  LTRIM: trimming(true, false),
  RTRIM: trimming(false, true),
  LENGTH: define(['text'], 'number', lengthOf),
  SUBSTR: substring,
  SUBSTRING: substring,
  LEFT: define(['text', 'number'], 'text', (text: string, length: number) => slice(text, 0, length)),
  RIGHT: define(['text', 'number'], 'text', (text: string, length: number) =>
    length === 0 ? '' : slice(text, -length),
  ),
  LPAD: padding((text, fill) => fill + text),
  RPAD: padding((text, fill) => text + fill),
  REPLACE: define(['text', 'text', 'text'], 'text', replace),
  SPLIT_PART: define(['text', 'text', 'number'], 'text', splitPart),
  STRPOS: define(['text', 'text'], 'number', position),
  CONTAINS: testOfTwo((text, part) => text.includes(part)),
  STARTS_WITH: testOfTwo((text, part) => text.startsWith(part)),
  ENDS_WITH: testOfTwo((text, part) => text.endsWith(part)),
};
