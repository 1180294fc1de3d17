/** The answers that a page keeps of a stream that may never end. It runs in Node and in the browser. */

/** In characters of JSON. */
const ROOM = { recent: 8_000_000, older: 4_000_000 };

interface Entry<Item> {
  readonly item: Item;
  readonly cell: string | undefined;
  readonly size: number;
  readonly sequence: number;
}

/**
 * The most recent answers, and before those the last one of each cell or partition, so that a quiet one stays in view.
 * Cells get that room in order of arrival, which puts the coarse ones first.
 */
export class RecentAnswers<Item> {
  /** How many answers have been added. */
  total = 0;
  readonly #room: typeof ROOM;
  readonly #older = new Map<string, Entry<Item>>();
  /** A queue: entries are taken from the end of `leaving`, which is `arriving` reversed. */
  #leaving: Entry<Item>[] = [];
  #arriving: Entry<Item>[] = [];
  #recentSize = 0;
  #olderSize = 0;

  constructor(room = ROOM) {
    this.#room = room;
  }

  /** `item` is what is kept for the answer, whose JSON is `size` long. */
  add(item: Item, { cell, partition }: { cell?: unknown; partition?: unknown }, size: number): void {
    const sequence = this.total++;
    if (size > this.#room.recent) return;
    this.#arriving.push({ item, cell: JSON.stringify(cell ?? partition), size, sequence });
    this.#recentSize += size;
    while (this.#recentSize > this.#room.recent) this.#retireOldest();
  }

  /** In the order in which they came. */
  get items(): Item[] {
    const older = [...this.#older.values()].sort((a, b) => a.sequence - b.sequence);
    return [...older, ...this.#leaving.toReversed(), ...this.#arriving].map(({ item }) => item);
  }

  #retireOldest(): void {
    if (this.#leaving.length === 0) [this.#leaving, this.#arriving] = [this.#arriving.reverse(), []];
    const entry = this.#leaving.pop() as Entry<Item>;
    this.#recentSize -= entry.size;
    if (entry.cell === undefined) return;
    this.#olderSize -= this.#older.get(entry.cell)?.size ?? 0;
    this.#older.delete(entry.cell);
    if (this.#olderSize + entry.size > this.#room.older) return;
    this.#older.set(entry.cell, entry);
    this.#olderSize += entry.size;
  }
}
