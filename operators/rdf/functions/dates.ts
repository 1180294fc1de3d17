/** The functions on dates. They read the fields as they are written, in the date's own zone. */
import { XSD } from '../../../protocol/terms/vocabulary.ts';
import { textFromDate } from '../../../protocol/time/dates.ts';
import type { Zone } from '../../../protocol/time/zone.ts';
import { decimalFromText } from '../decimal.ts';
import { DATE_PARTS, Kind, exactOf, integerOf, literalOf, offsetMinutes, stringOf, type Term } from '../term.ts';
import { plain, unary, type Definition, type Library } from './definition.ts';

export const dateTimeOf = (time: number, zone?: Zone): Term => literalOf(textFromDate(time, zone), `${XSD}dateTime`);

function ofDate(apply: (wall: Date, second: string, zone: string | undefined) => Term | undefined): Definition {
  return unary(({ kind, text, value }) => {
    if (kind !== Kind.DATE_TIME && kind !== Kind.DATE) return undefined;
    const { 6: second = '0', 7: zone } = DATE_PARTS.exec(text.trim()) ?? [];
    return apply(new Date(Math.floor(value) + offsetMinutes(zone) * 60_000), second, zone);
  });
}

function durationOf(minutes: number): Term {
  const [hours, rest] = [Math.floor(Math.abs(minutes) / 60), Math.abs(minutes) % 60];
  const text = `${minutes < 0 ? '-' : ''}PT${hours ? `${hours}H` : ''}${rest ? `${rest}M` : ''}${minutes ? '' : '0S'}`;
  return literalOf(text, `${XSD}dayTimeDuration`);
}

export const DATES: Library = {
  now: plain(0, (_, moment) => dateTimeOf(moment.time)),
  year: ofDate((wall) => integerOf(wall.getUTCFullYear())),
  month: ofDate((wall) => integerOf(wall.getUTCMonth() + 1)),
  day: ofDate((wall) => integerOf(wall.getUTCDate())),
  hours: ofDate((wall) => integerOf(wall.getUTCHours())),
  minutes: ofDate((wall) => integerOf(wall.getUTCMinutes())),
  seconds: ofDate((_, second) => exactOf(Kind.DECIMAL, decimalFromText(second))),
  timezone: ofDate((_, __, zone) => (zone === undefined ? undefined : durationOf(offsetMinutes(zone)))),
  tz: ofDate((_, __, zone) => stringOf(zone ?? '')),
};
