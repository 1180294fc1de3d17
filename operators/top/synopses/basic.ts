import { withRoom } from '../../../protocol/columns/arrays.ts';
import { Ranking } from '../ranking.ts';
import { Synopsis } from './synopsis.ts';
import type { Tuple, Tuples } from './tuples.ts';

const NO_ROWS: Float64Array = new Float64Array(0);

/** BS: every tuple of the window, in a heap. Space O(W). */
export class BasicSynopsis<Row = unknown> extends Synopsis<Row> {
  /** In the order of arrival. Those that have expired go when they are half of all. */
  #tuples: Tuple<Row>[] = [];
  readonly #rows = { scores: NO_ROWS, probabilities: NO_ROWS, ends: NO_ROWS, objects: undefined };
  #ranking = new Ranking(this.#rows);

  protected get stored(): number {
    return this.#tuples.length;
  }

  protected add(tuple: Tuple<Row>): void {
    if (this.#tuples.length === 2 * this.window) {
      const live = this.#tuples.slice(this.window);
      [this.#tuples, this.#ranking] = [[], new Ranking(this.#rows)];
      for (const each of live) this.add(each);
    }
    const rows = this.#rows;
    const at = this.#tuples.push(tuple) - 1;
    (rows.scores = withRoom(rows.scores, at + 1))[at] = tuple.score;
    (rows.probabilities = withRoom(rows.probabilities, at + 1))[at] = tuple.probability;
    (rows.ends = withRoom(rows.ends, at + 1))[at] = tuple.position + 1;
    this.#ranking.add(at);
  }

  protected supply(): Tuples<Row> {
    this.#ranking.settle(this.method, 1, this.start);
    return this.#ranking.best.map((at) => this.#tuples[at]);
  }
}
