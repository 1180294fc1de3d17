import { ValueError } from '../../../protocol/errors.ts';
import { define, fixedText, type Definition } from './signature.ts';

const MAX_TEXT_LENGTH = 1_000_000;

function bounded(length: number): number {
  if (length > MAX_TEXT_LENGTH) throw new ValueError(`the text would be longer than ${MAX_TEXT_LENGTH} characters`);
  return Math.max(0, length);
}

/** The pieces between the % signs are found one after another, so no pattern can make matching backtrack. */
function like(flags: string): Definition {
  const make: Definition['make'] = (site) => {
    const pieces = fixedText(site, 1, 'pattern').split('%');
    const regexes = pieces.map((piece, at) => {
      const source = piece.replaceAll(/[$()*+./?[\\\]^{|}]/g, String.raw`\$&`).replaceAll('_', '.');
      return new RegExp(at === pieces.length - 1 ? `${source}$` : source, `${flags}su${at === 0 ? 'y' : 'g'}`);
    });
    return (text: string) => {
      let at = 0;
      for (const regex of regexes) {
        regex.lastIndex = at;
        if (!regex.test(text)) return 0;
        at = regex.lastIndex;
      }
      return 1;
    };
  };
  return { takes: ['text', 'text'], gives: 'boolean', make };
}

function replace(text: string, old: string, fresh: string): string {
  const pieces = old ? text.split(old) : [text];
  bounded((pieces.length - 1) * (fresh.length - old.length));
  return pieces.join(fresh);
}

const ofText = (fn: (text: string) => string): Definition => define(['text'], 'text', fn);
const testOfTwo = (test: (text: string, part: string) => boolean): Definition =>
  define(['text', 'text'], 'boolean', (text: string, part: string) => +test(text, part));
const padding = (pad: 'padStart' | 'padEnd'): Definition =>
  define(
    ['text', 'number', 'text'],
    'text',
    (text: string, length: number, fill = ' ') => text[pad](bounded(length), fill).slice(0, bounded(length)),
    1,
  );
const substring = define(
  ['text', 'number', 'number'],
  'text',
  (text: string, start: number, length: number = Infinity) =>
    text.slice(Math.max(0, start - 1), Math.max(0, start - 1 + length)),
  1,
);

export const TEXT_FUNCTIONS: Record<string, Definition> = {
  '||': define(['text', 'text'], 'text', (a: string, b: string) => a + b),
  LIKE: like(''),
  ILIKE: like('i'),
  TEXT: ofText(String),
  LOWER: ofText((text) => text.toLowerCase()),
  UPPER: ofText((text) => text.toUpperCase()),
  TRIM: ofText((text) => text.trim()),
  LTRIM: ofText((text) => text.trimStart()),
  RTRIM: ofText((text) => text.trimEnd()),
  LENGTH: define(['text'], 'number', (text: string) => text.length),
  SUBSTR: substring,
  SUBSTRING: substring,
  LEFT: define(['text', 'number'], 'text', (text: string, length: number) => text.slice(0, length)),
  RIGHT: define(['text', 'number'], 'text', (text: string, length: number) =>
    length === 0 ? '' : text.slice(-length),
  ),
  LPAD: padding('padStart'),
  RPAD: padding('padEnd'),
  REPLACE: define(['text', 'text', 'text'], 'text', replace),
  SPLIT_PART: define(
    ['text', 'text', 'number'],
    'text',
    (text: string, mark: string, place: number) => text.split(mark).at(place > 0 ? place - 1 : place) ?? '',
  ),
  STRPOS: define(['text', 'text'], 'number', (text: string, part: string) => text.indexOf(part) + 1),
  CONTAINS: testOfTwo((text, part) => text.includes(part)),
  STARTS_WITH: testOfTwo((text, part) => text.startsWith(part)),
  ENDS_WITH: testOfTwo((text, part) => text.endsWith(part)),
};
