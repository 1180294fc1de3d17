/** The conversions that happen without being asked for. */
import type { Value } from '../../protocol/columns/columns.ts';
import { ValueError, quoted } from '../../protocol/errors.ts';
import type { Reading } from '../../protocol/formats/values/rows.ts';
import { dateFromValue, isMissing, numberFromValue, type Read } from '../../protocol/formats/values/values.ts';
import { textFromDate, textFromDay } from '../../protocol/time/dates.ts';
import { lengthFromText, textFromDuration } from '../../protocol/time/durations.ts';
import { LAST_DATE, type Zone } from '../../protocol/time/zone.ts';
import type { Code, Type } from './code.ts';

type Presenter = (value: number) => Value;
type Typed = Pick<Code, 'type' | 'isDay'>;

const PRESENTERS: Partial<Record<Type, Presenter>> = {
  null: () => null,
  number: (number) => (Number.isFinite(number) ? number + 0 : null),
  boolean: (truth) => (Number.isNaN(truth) ? null : truth === 1),
  duration: (length) => (Number.isFinite(length) ? textFromDuration(length) : null),
};

/** From a run-time value to the value in an answer. Undefined where they are the same. */
export function presenter({ type, isDay }: Typed, zone: Zone): Presenter | undefined {
  if (type !== 'date') return PRESENTERS[type];
  const spell = isDay ? textFromDay : textFromDate;
  return (date) => (Math.abs(zone.wallFrom(date)) < LAST_DATE ? spell(date, zone) : null);
}

export const isHeldAsNumber = ({ type }: Typed): boolean => type !== 'text' && type !== 'object';

export function sure(read: Read, text: string | null): number {
  if (typeof read === 'string') throw new ValueError(`${quoted(text)} ${read}`);
  return read;
}

function truthFromText(text: string | null, reading: Reading): Read {
  if (text === null || isMissing(text, reading)) return NaN;
  if (/^(true|t|yes|y|1)$/i.test(text)) return 1;
  return /^(false|f|no|n|0)$/i.test(text) ? 0 : 'is neither true nor false';
}

function durationFrom(text: string | null, reading: Reading): Read {
  if (text === null || isMissing(text, reading)) return NaN;
  const length = lengthFromText(text);
  return Number.isNaN(length) ? 'is not a duration such as 01:30:00, 2 days or PT90M' : length;
}

export function conversion(code: Typed, to: Type, reading: Reading): ((value: never) => unknown) | undefined {
  const from = code.type;
  const present = presenter(code, reading.zone);
  if (to === 'text' && present) return (value: number) => present(value)?.toString() ?? null;
  if (from === 'boolean' && to === 'number') return Number;
  if (from !== 'text') return undefined;
  if (to === 'number') return (text: string | null) => sure(numberFromValue(text, reading), text);
  if (to === 'date') return (text: string | null) => sure(dateFromValue(text, 'text', reading), text);
  if (to === 'duration') return (text: string | null) => sure(durationFrom(text, reading), text);
  return to === 'boolean' ? (text: string | null) => sure(truthFromText(text, reading), text) : undefined;
}
