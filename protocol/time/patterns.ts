/** Dates spelled by a pattern such as 'MM/dd/yy HHmm', in the letters of Unicode and Java. */
import { ValueError, quoted } from '../errors.ts';
import { OFFSET, instantFromGroups } from './dates.ts';
import type { Zone } from './zone.ts';

const DIGITS = String.raw`\d\d?`;
const LETTERS: readonly (readonly [letters: RegExp, part: string, spelling: string])[] = [
  [/^yyyy$/i, 'year', String.raw`\d{4}`],
  [/^yy$/i, 'shortYear', String.raw`\d\d`],
  [/^M{3,4}$/, 'name', '[a-z]{3,9}'],
  [/^MM?$/, 'month', DIGITS],
  [/^dd?$/i, 'day', DIGITS],
  [/^HH?$/i, 'hour', DIGITS],
  [/^mm?$/, 'minute', DIGITS],
  [/^ss?$/, 'second', DIGITS],
  [/^S+$/, 'fraction', String.raw`\d{1,9}`],
  [/^a$/, 'meridiem', '[ap]m'],
  [/^E+$/, 'weekday', '[a-z]{3,9}'],
  [/^(X+|Z+)$/i, 'offset', OFFSET],
];

function regexFromPattern(pattern: string): RegExp {
  const tokens =
    pattern.match(/'[^']*'|([a-z])\1*|./gis)?.flatMap((token) => token.match(/^'.*'$|(.)\1*/gs) ?? []) ?? [];
  const fields = tokens.map((token) => LETTERS.find(([letters]) => letters.test(token)));
  const isNumeric = (at: number): boolean => fields[at]?.[2].startsWith(String.raw`\d`) ?? false;
  const pieces = tokens.map((token, at) => {
    const field = fields[at];
    if (!field) {
      if (/^[a-su-z]/i.test(token))
        throw new ValueError(`${quoted(token)} is not one of yyyy MM dd HH mm ss SSS a XXX`);
      return token.replace(/^'(.*)'$/s, '$1').replaceAll(/[^\w ]/g, String.raw`\$&`);
    }
    if (fields.indexOf(field) < at) throw new ValueError(`${token} stands twice: MM is the month, and mm the minute`);
    // Numbers that touch can only be told apart by their widths.
    const touches = field[2] === DIGITS && token.length === 2 && (isNumeric(at - 1) || isNumeric(at + 1));
    return `(?<${field[1]}>${touches ? String.raw`\d\d` : field[2]})`;
  });
  const has = (part: string): boolean => fields.some((field) => field?.[1] === part);
  if (has('minute') && !has('hour')) throw new ValueError('mm is the minute: the month is MM');
  if (has('hour') && has('month') && !has('day')) throw new ValueError('MM is the month: the minute is mm');
  return new RegExp(`^${pieces.join('')}$`, 'i');
}

/** A function like `readDate`, for text that fits the pattern. */
export function dateReader(pattern: string, zone: Zone): (text: string) => number | string {
  const regex = regexFromPattern(pattern);
  return (text) => {
    const groups = regex.exec(text.trim())?.groups;
    return groups ? instantFromGroups(groups, zone) : NaN;
  };
}
