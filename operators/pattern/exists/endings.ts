import type { Finder, Findings } from '../finder.ts';
import { ALTERNATIVE, MUTE } from '../marks.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';
import type { Window } from '../window.ts';
import type { Chances } from './chances.ts';

/** PATTERN EXISTS: an answer for each row that could end a match. */
export class Endings implements Finder {
  /** That of the last component. */
  readonly #bit: number;
  readonly #window: Window;
  readonly #floor: number;
  readonly #chances: Chances;
  readonly #log: RowLog;
  readonly #findings: Findings;

  constructor(bit: number, window: Window, floor: number, chances: Chances, log: RowLog, findings: Findings) {
    this.#bit = bit;
    this.#window = window;
    this.#floor = floor;
    this.#chances = chances;
    this.#log = log;
    this.#findings = findings;
  }

  read(from: number, to: number): void {
    const log = this.#log;
    for (let row = from, object = from; row < to; row++) {
      const marks = log.marksOf(row);
      const probability = log.probabilityOf(row);
      if ((marks & ALTERNATIVE) === 0) object = row;
      if ((marks & (this.#bit | MUTE)) !== this.#bit || probability <= this.#floor) continue;
      log.expire(log.timeOf(row), this.#window);
      const { low, high } = this.#chances.givenTrue(row, object);
      if (probability * high <= this.#floor) continue;
      this.#findings.add(new Run(row, undefined, false, 1), log.timeOf(row), probability * low, probability * high);
    }
  }

  reach(now: number): void {
    this.#log.expire(now, this.#window);
  }

  tidy(): void {
    this.#chances.tidy?.();
  }
}
