/** The functions on strings. Lengths and places count code points. */
import { createHash } from 'node:crypto';
import { ValueError, quoted } from '../../../protocol/errors.ts';
import { Kind, booleanOf, integerOf, stringOf, type Term } from '../term.ts';
import { binary, plain, unary, type Definition, type Library } from './definition.ts';

const isString = ({ kind }: Term): boolean => kind === Kind.STRING || kind === Kind.TAGGED;
const isPlain = ({ kind }: Term): boolean => kind === Kind.STRING;

const ofString = (apply: (text: string, tag: string) => Term): Definition =>
  unary((term) => (isString(term) ? apply(term.text, term.tag) : undefined));

function ofCompatible(apply: (text: string, part: string, tag: string) => Term): Definition {
  return binary((a, b) =>
    isString(a) && isString(b) && (!b.tag || a.tag === b.tag) ? apply(a.text, b.text, a.tag) : undefined,
  );
}

/** XPath's syntax is close to JavaScript's. Where JavaScript would read a pattern in another way, it is refused. */
function regexFrom(pattern: string, flags: string): RegExp {
  const literal = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  const source = flags.includes('q')
    ? pattern.replaceAll(/\W/gu, literal)
    : pattern.replaceAll(/\[(?:\\.|[^\]\\])*\]|\\.|\s/gsu, (piece) => {
        if (/^\s$/.test(piece)) return flags.includes('x') ? '' : piece;
        return piece.replaceAll(/\\(.)/gsu, (escape, character: string) => {
          if (character === 'd' || character === 'D') return character === 'd' ? '\\p{Nd}' : '\\P{Nd}';
          if (character === 'w') return piece === escape ? '[^\\p{P}\\p{Z}\\p{C}]' : '\\p{L}\\p{M}\\p{N}\\p{S}';
          if (character === 'W') return piece === escape ? '[\\p{P}\\p{Z}\\p{C}]' : '\\p{P}\\p{Z}\\p{C}';
          return /\w/.test(character) ? escape : literal(character);
        });
      });
  try {
    if (/^[smixq]*$/.test(flags))
      return new RegExp(source, `gu${[...new Set(flags.replaceAll(/[xq]/g, ''))].join('')}`);
  } catch {
    // It is refused below.
  }
  const withFlags = flags && ` with the flags ${quoted(flags)}`;
  throw new ValueError(`${quoted(pattern)}${withFlags} is not a regular expression that is supported`);
}

/** A function whose second argument is a pattern, and whose last, which may be left out, is its flags. */
function withRegex(least: number, apply: (regex: RegExp, terms: readonly Term[]) => Term | undefined): Definition {
  const make: Definition['make'] = ({ constants }) => {
    let last: { pattern: string; flags: string; regex: RegExp } | undefined;
    const compiled = (pattern: string, flags = ''): RegExp => {
      if (last?.pattern !== pattern || last.flags !== flags)
        last = { pattern, flags, regex: regexFrom(pattern, flags) };
      return last.regex;
    };
    if (constants[1] && (constants[least] ?? constants.length === least))
      compiled(constants[1].text, constants[least]?.text);
    return (terms) =>
      isString(terms[0]) && terms.every((term, at) => at === 0 || isPlain(term))
        ? apply(compiled(terms[1].text, terms[least]?.text), terms)
        : undefined;
  };
  return { least, most: least + 1, make };
}

function replace(regex: RegExp, [{ text, tag }, , replacement, flags]: readonly Term[]): Term | undefined {
  if (''.search(regex) === 0) return undefined;
  const isVerbatim = flags?.text.includes('q');
  if (!isVerbatim && /[\\$]/.test(replacement.text.replaceAll(/\\[\\$]|\$\d/g, ''))) return undefined;
  const fill = (...found: unknown[]): string => {
    const offsetAt = found.findIndex((item) => typeof item === 'number');
    const groups = found.slice(0, offsetAt) as (string | undefined)[];
    return replacement.text.replaceAll(/\\(.)|\$(\d)(\d?)/g, (_, escaped?: string, first = '', second = '') => {
      const number = `${first}${second}`;
      return escaped ?? (+number < groups.length ? (groups[+number] ?? '') : `${groups[+first] ?? ''}${second}`);
    });
  };
  return stringOf(text.replace(regex, isVerbatim ? () => replacement.text : fill), tag);
}

function substring([term, start, length]: readonly Term[]): Term | undefined {
  if (!isString(term) || !start.isNumber || (length && !length.isNumber)) return undefined;
  const first = Math.round(start.value);
  const end = length ? first + Math.round(length.value) : Infinity;
  const characters = Array.from(term.text).filter((_, at) => at + 1 >= first && at + 1 < end);
  return stringOf(characters.join(''), term.tag);
}

function concatenation(terms: readonly Term[]): Term | undefined {
  if (!terms.every(isString)) return undefined;
  const sharedTag = terms.every(({ tag }) => tag === terms[0].tag) ? terms[0]?.tag : '';
  return stringOf(terms.map(({ text }) => text).join(''), sharedTag);
}

function languageMatches(tag: Term, range: Term): Term | undefined {
  if (!isPlain(tag) || !isPlain(range)) return undefined;
  if (range.text === '*') return booleanOf(tag.text !== '');
  return booleanOf(`${tag.text}-`.toLowerCase().startsWith(`${range.text}-`.toLowerCase()));
}

const digest = (algorithm: string): Definition =>
  unary((term) => (isPlain(term) ? stringOf(createHash(algorithm).update(term.text).digest('hex')) : undefined));

const percent = (byte: number): string => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;

export const STRINGS: Library = {
  strlen: ofString((text) => integerOf(Array.from(text).length)),
  ucase: ofString((text, tag) => stringOf(text.toUpperCase(), tag)),
  lcase: ofString((text, tag) => stringOf(text.toLowerCase(), tag)),
  encode_for_uri: ofString((text) =>
    stringOf(text.replaceAll(/[^\w.~-]+/g, (run) => Array.from(Buffer.from(run), percent).join(''))),
  ),
  strstarts: ofCompatible((text, part) => booleanOf(text.startsWith(part))),
  strends: ofCompatible((text, part) => booleanOf(text.endsWith(part))),
  contains: ofCompatible((text, part) => booleanOf(text.includes(part))),
  strbefore: ofCompatible((text, part, tag) =>
    text.includes(part) ? stringOf(text.slice(0, text.indexOf(part)), tag) : stringOf(''),
  ),
  strafter: ofCompatible((text, part, tag) =>
    text.includes(part) ? stringOf(text.slice(text.indexOf(part) + part.length), tag) : stringOf(''),
  ),
  substr: plain(2, substring, 3),
  concat: plain(0, concatenation, Infinity),
  langmatches: binary(languageMatches),
  regex: withRegex(2, (regex, [{ text }]) => booleanOf(text.search(regex) >= 0)),
  replace: withRegex(3, replace),
  ...Object.fromEntries(['md5', 'sha1', 'sha256', 'sha384', 'sha512'].map((name) => [name, digest(name)])),
};
