import { Synopsis } from './synopsis.ts';
import { Recent, byRank, compactSetOf, grown, joined, oldestIn, reaches, type Tuple, type Tuples } from './tuples.ts';

/** A stretch of the stream, from `start` to the start of the next. */
interface Segment<Row> {
  readonly start: number;
  /** The compact set of all the tuples from `start` on. */
  set: Tuples<Row>;
  /** Its own tuples that reach the next segment's set, in order of rank. With that set, they give any set in between. */
  tuples: Tuples<Row>;
}

/** Keeps only about one in H of the suffixes' compact sets, so that a tuple has few to update. */
abstract class Segmented<Row> extends Synopsis<Row> {
  /** The oldest first. */
  protected readonly segments: Segment<Row>[] = [];

  protected get stored(): number {
    return this.segments.reduce((size, { set, tuples }) => size + set.length + tuples.length, this.loose.length);
  }

  /** The tuples that are later than all those of the segments. */
  protected abstract get loose(): Tuples<Row>;

  /** What a window could need beyond the first segment, in order of rank. `set` is the second's, if there is one. */
  protected abstract later(set: Tuples<Row> | undefined): Tuples<Row>;

  protected supply(): Tuples<Row> {
    this.expire();
    const [first, second] = this.segments;
    return joined(first?.tuples ?? [], this.later(second?.set)).filter(this.isLive);
  }

  protected expire(): void {
    while (this.segments[1]?.start <= this.start) this.segments.shift();
  }

  /** Brings in later tuples, which are in order of rank, and the segments that they start. */
  protected extend(tuples: Tuples<Row>, added: readonly Segment<Row>[]): void {
    const { segments, method } = this;
    let oldest = segments.length;
    for (; oldest > 0 && reaches(tuples[0], segments[oldest - 1].set); oldest--)
      segments[oldest - 1].set = grown(segments[oldest - 1].set, tuples, method);
    segments.push(...added);
    for (let at = segments.length - 1; at > 0 && at >= oldest; at--) {
      const [older, { set, tuples: own }] = [segments[at - 1], segments[at]];
      older.tuples = older.tuples.filter((tuple) => reaches(tuple, set));
      if (at === segments.length - 1 || older.tuples.length + own.length >= set.length) continue;
      older.tuples = joined(older.tuples, own);
      segments.splice(at, 1);
    }
    this.expire();
  }
}

/** SCSQ: segments, updated by every tuple. Space O(H (k + log W)). */
export class SegmentalCompactSetQueue<Row = unknown> extends Segmented<Row> {
  readonly #recent = new Recent<Row>();

  protected get loose(): Tuples<Row> {
    return this.#recent.tuples;
  }

  protected later(set: Tuples<Row> | undefined): Tuples<Row> {
    return set ?? this.#recent.tuples;
  }

  protected add(tuple: Tuple<Row>): void {
    const added = this.#recent.add(tuple, this.start, this.method).map((set) => {
      const start = oldestIn(set);
      return { start, set, tuples: set.filter(({ position }) => position === start) };
    });
    this.extend([tuple], added);
  }
}

/** SCSQ-buffer, the paper's Algorithm 2: tuples wait in a buffer of about k H, and update the segments all at once. */
export class BufferedCompactSetQueue<Row = unknown> extends Segmented<Row> {
  /** In the order of arrival. */
  #buffer: Tuple<Row>[] = [];
  #capacity = 2 * this.method.k ** 2 + 8;

  protected get loose(): Tuples<Row> {
    return this.#buffer;
  }

  protected later(set: Tuples<Row> | undefined): Tuples<Row> {
    if (!set) return this.#buffer.toSorted(byRank);
    return joined(set, this.#buffer.filter((tuple) => reaches(tuple, set)).toSorted(byRank));
  }

  protected add(tuple: Tuple<Row>): void {
    if (this.#buffer.push(tuple) < Math.min(this.#capacity, 2 * this.window)) return;
    const added = this.#segmentsOfBuffer();
    if (added.length > 0) this.extend(added[0].set, added);
    this.#buffer = added.length > 0 ? [] : this.#buffer.filter(this.isLive);
    this.#capacity = added.length > 0 ? Math.max(2, this.method.k) * added[0].set.length : 2 * this.#capacity;
  }

  /** From the end back: a suffix long enough to have a compact set, and then a segment for every H tuples that reach it. */
  #segmentsOfBuffer(): Segment<Row>[] {
    const [buffer, method] = [this.#buffer, this.method];
    const segments: Segment<Row>[] = [];
    let from = buffer.length;
    for (let length = 3 * method.k; segments.length === 0 && from > 0; length *= 2) {
      from = Math.max(0, buffer.length - length);
      const tuples = buffer.slice(from).toSorted(byRank);
      const set = compactSetOf(tuples, method);
      if (set) segments.push({ start: buffer[from].position, set, tuples });
    }
    while (from > 0) {
      const { set } = segments[segments.length - 1];
      const found = [];
      while (from > 0 && found.length < set.length) if (reaches(buffer[--from], set)) found.push(buffer[from]);
      const tuples = found.toSorted(byRank);
      segments.push({ start: buffer[from].position, set: grown(set, tuples, method), tuples });
    }
    return segments.toReversed();
  }
}
