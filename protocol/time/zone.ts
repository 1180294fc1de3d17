import { UsageError, quoted } from '../errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** The furthest that a JavaScript date reaches either side of 1970. */
export const LAST_DATE = 8.64e15;

/** Which of its two instants a local time means, in the hour that comes twice when the clocks go back. */
type RepeatedHour = 'earlier' | 'later';

export interface ZoneOptions {
  readonly timezone?: string | undefined;
  readonly repeatedHour?: RepeatedHour | undefined;
}

const FIXED = /^(?:UTC|GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$/i;
/** `Intl` takes these for one of the places that use them: BST is Bangladesh. */
const SHARED_ABBREVIATIONS = /^(ACT|ART|AST|BST|CST|ECT|IST|NST|SST)$/i;

function offsetFrom([, sign, hours, minutes = '0', seconds = '0']: readonly string[]): number {
  return sign ? (sign === '-' ? -1 : 1) * (+hours * HOUR + +minutes * MINUTE + +seconds * SECOND) : 0;
}

/** A function from an instant to the zone's offset then, or a number if that never changes. */
function rulesOf(name: string): number | ((instant: number) => number) {
  if (name === 'UTC') return 0;
  const fixed = FIXED.exec(name);
  if (fixed) return offsetFrom(fixed);
  const fix = 'Use a name such as Europe/Paris, an offset such as -07:00, or UTC.';
  if (SHARED_ABBREVIATIONS.test(name)) throw new UsageError(`Several time zones are called ${quoted(name)}. ${fix}`);
  try {
    const names = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    return (instant) => offsetFrom(/GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(names.format(instant)) ?? []);
  } catch {
    throw new UsageError(`Unknown time zone ${quoted(name)}. ${fix}`);
  }
}

/** A zone's offsets in one UTC day. The clocks change at most once in it. */
interface Day {
  readonly before: number;
  readonly after: number;
  /** The first instant that has the offset `after`. */
  readonly change: number;
}

/** Converts between instants and the wall clock of a time zone. Both are milliseconds since 1970. */
export class Zone {
  static readonly #known = new Map<string, Zone>();
  static readonly UTC = Zone.of({});
  readonly name: string;
  readonly #repeatedHour: RepeatedHour | undefined;
  readonly #rules: ReturnType<typeof rulesOf>;
  readonly #days = new Map<number, Day>();

  private constructor(name: string, repeatedHour: RepeatedHour | undefined) {
    this.name = name;
    this.#repeatedHour = repeatedHour;
    this.#rules = rulesOf(name);
  }

  static of({ timezone = 'UTC', repeatedHour }: ZoneOptions): Zone {
    const key = `${timezone} ${repeatedHour}`;
    let zone = this.#known.get(key);
    if (!zone) this.#known.set(key, (zone = new this(timezone, repeatedHour)));
    return zone;
  }

  /** Whether all its days have 24 hours. */
  get isFixed(): boolean {
    return typeof this.#rules === 'number';
  }

  offsetAt(instant: number): number {
    if (typeof this.#rules === 'number') return this.#rules;
    const { before, after, change } = this.#dayOf(instant, this.#rules);
    return instant < change ? before : after;
  }

  wallFrom(instant: number): number {
    return instant + this.offsetAt(instant);
  }

  /** For steps along the calendar. A wall time that comes twice is the first; one that is skipped moves forward with the clocks. */
  instantFrom(wall: number): number {
    const early = wall - this.offsetAt(wall - DAY);
    const late = wall - this.offsetAt(wall + DAY);
    return early !== late && this.wallFrom(early) !== wall && this.wallFrom(late) === wall ? late : early;
  }

  /** For a wall time that was given as data. NaN if the clocks skip it, or show it twice and no one has said which is meant. */
  read(wall: number): number {
    const early = wall - this.offsetAt(wall - DAY);
    const late = wall - this.offsetAt(wall + DAY);
    if (early === late) return early;
    const [isEarly, isLate] = [this.wallFrom(early) === wall, this.wallFrom(late) === wall];
    if (isEarly !== isLate) return isEarly ? early : late;
    return isEarly && this.#repeatedHour ? (this.#repeatedHour === 'earlier' ? early : late) : NaN;
  }

  /** Why `read` gives NaN for a wall time, and what to do. It reads on from the value. */
  doubtAbout(wall: number): string {
    const [before, after] = [this.offsetAt(wall - DAY), this.offsetAt(wall + DAY)];
    const steady = `If its clock stays on standard time all year, use --timezone ${textFromOffset(Math.min(before, after))}`;
    return before < after
      ? `does not exist in ${this.name}, where the clocks skip it. ${steady}`
      : `comes twice in ${this.name}, at ${textFromOffset(before)} and at ${textFromOffset(after)}. Give the offset in the data, or choose with --repeated-hour earlier or later. ${steady}`;
  }

  /** The first change of the clocks after `from` and no later than a day after it, or Infinity. */
  changeAfter(from: number): number {
    const rules = this.#rules;
    if (typeof rules === 'number') return Infinity;
    const changes = [from, from + DAY].map((instant) => this.#dayOf(instant, rules).change);
    return changes.find((change) => change > from && change <= from + DAY) ?? Infinity;
  }

  #dayOf(instant: number, rules: (instant: number) => number): Day {
    const number = Math.floor(instant / DAY);
    let day = this.#days.get(number);
    if (!day) this.#days.set(number, (day = dayFrom(number * DAY, rules)));
    return day;
  }
}

function dayFrom(start: number, offsetAt: (instant: number) => number): Day {
  if (!(Math.abs(start) < LAST_DATE)) return { before: 0, after: 0, change: Infinity };
  const [before, after] = [offsetAt(start), offsetAt(start + DAY)];
  if (before === after) return { before, after, change: Infinity };
  let [low, change] = [start, start + DAY];
  while (change - low > 1) {
    const middle = Math.floor((low + change) / 2);
    if (offsetAt(middle) === before) low = middle;
    else change = middle;
  }
  return { before, after, change };
}

/** As in +05:30, to the minute. */
export function textFromOffset(offset: number): string {
  const minutes = Math.round(Math.abs(offset) / MINUTE);
  const pair = (number: number): string => String(number).padStart(2, '0');
  return `${offset < 0 ? '-' : '+'}${pair(Math.floor(minutes / 60))}:${pair(minutes % 60)}`;
}
