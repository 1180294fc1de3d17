import { tzOffset } from '@date-fns/tz/tzOffset';
import { UsageError, quoted } from '../errors.ts';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Converts between instants and the wall clock of a time zone. Both are milliseconds since 1970. */
export class Zone {
  static readonly #known = new Map<string, Zone>();
  readonly name: string;
  /** The offset at the start of each UTC day that has been asked about. */
  readonly #offsets = new Map<number, number>();

  private constructor(name: string) {
    this.name = name;
  }

  static named(name: string): Zone {
    let zone = Zone.#known.get(name);
    if (!zone) {
      if (name !== 'UTC' && Number.isNaN(tzOffset(name, new Date(0)))) {
        throw new UsageError(`Unknown time zone ${quoted(name)}. Use a name such as Europe/Paris, or UTC.`);
      }
      Zone.#known.set(name, (zone = new Zone(name)));
    }
    return zone;
  }

  wallFrom(instant: number): number {
    return this.name === 'UTC' ? instant : instant + this.#offsetAt(instant);
  }

  /** A wall time that happens twice is the first; one that is skipped moves forward with the clocks. */
  instantFrom(wall: number): number {
    if (this.name === 'UTC') return wall;
    const early = wall - this.#offsetAt(wall - DAY);
    const late = wall - this.#offsetAt(wall + DAY);
    return this.wallFrom(early) !== wall && this.wallFrom(late) === wall ? late : early;
  }

  #offsetAt(instant: number): number {
    const day = Math.floor(instant / DAY);
    const offset = this.#offsetOn(day);
    return offset === this.#offsetOn(day + 1) ? offset : this.#lookUp(instant);
  }

  #offsetOn(day: number): number {
    let offset = this.#offsets.get(day);
    if (offset === undefined) this.#offsets.set(day, (offset = this.#lookUp(day * DAY)));
    return offset;
  }

  #lookUp(instant: number): number {
    return Number.isFinite(instant) ? Math.round(tzOffset(this.name, new Date(instant)) * MINUTE) : NaN;
  }
}
