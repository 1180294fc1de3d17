import type { Finder, Findings } from '../finder.ts';
import { MUTE } from '../marks.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';
import type { Chances } from './chances.ts';

/** PATTERN EXISTS: an answer for each row that could end a match. */
export class Endings implements Finder {
  /** That of the last component. */
  readonly #bit: number;
  readonly #floor: number;
  readonly #chances: Chances;
  readonly #log: RowLog;
  readonly #findings: Findings;

  constructor(bit: number, floor: number, chances: Chances, log: RowLog, findings: Findings) {
    this.#bit = bit;
    this.#floor = floor;
    this.#chances = chances;
    this.#log = log;
    this.#findings = findings;
  }

  step(from: number, to: number): void {
    const log = this.#log;
    for (let row = from; row < to; row++) {
      const probability = log.probabilityOf(row);
      if ((log.marksOf(row) & (this.#bit | MUTE)) !== this.#bit || probability <= this.#floor) continue;
      const { low, high } = this.#chances.givenTrue(row, from);
      if (probability * high <= this.#floor) continue;
      this.#findings.add(new Run(row, undefined, false, 1), log.timeOf(row), probability * low, probability * high);
    }
  }

  tidy(): void {
    this.#chances.tidy?.();
  }
}
