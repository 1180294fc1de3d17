/** The conversions that happen without being asked for. */
import type { Value } from '../../protocol/columns.ts';
import { ValueError, quoted } from '../../protocol/errors.ts';
import type { Reading } from '../../protocol/input/rows.ts';
import { dateFromValue, isMissing, numberFromValue, type Read } from '../../protocol/input/values.ts';
import { LAST_DATE, textFromDate, textFromDuration } from '../../protocol/time/dates.ts';
import type { Type } from './code.ts';

type Presenter = (value: number) => Value;

const PRESENTERS: Partial<Record<Type, Presenter>> = {
  null: () => null,
  number: (number) => (Number.isFinite(number) ? number + 0 : null),
  boolean: (truth) => (Number.isNaN(truth) ? null : truth === 1),
  date: (date) => (Math.abs(date) <= LAST_DATE ? textFromDate(date) : null),
  duration: (length) => (Number.isFinite(length) ? textFromDuration(length) : null),
};

/** From a run-time value to the value in an answer. Undefined where they are the same. */
export function presenter(type: Type): Presenter | undefined {
  return PRESENTERS[type];
}

function sure(read: Read, text: string | null): number {
  if (typeof read === 'string') throw new ValueError(`${quoted(text)} ${read}`);
  return read;
}

function truthFromText(text: string | null, reading: Reading): Read {
  if (text === null || isMissing(text, reading)) return NaN;
  if (/^(true|t|yes|y|1)$/i.test(text)) return 1;
  return /^(false|f|no|n|0)$/i.test(text) ? 0 : 'is neither true nor false';
}

export function conversion(from: Type, to: Type, reading: Reading): ((value: never) => unknown) | undefined {
  const present = presenter(from);
  if (to === 'text' && present) return (value: number) => present(value)?.toString() ?? null;
  if (from === 'boolean' && to === 'number') return Number;
  if (from !== 'text') return undefined;
  if (to === 'number') return (text: string | null) => sure(numberFromValue(text, reading), text);
  if (to === 'date') return (text: string | null) => sure(dateFromValue(text, 'text', reading), text);
  return to === 'boolean' ? (text: string | null) => sure(truthFromText(text, reading), text) : undefined;
}
