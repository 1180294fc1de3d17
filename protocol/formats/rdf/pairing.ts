interface Waiting {
  readonly name: string;
  readonly position: number;
  readonly isDate: boolean;
}

/** Matches graphs with their dates as they pass, to tell where a stream can be cut without parting the two. */
export class Pairing {
  /** The graph that the last statement was in, to which the next may add. */
  current: string | undefined;
  readonly #patience: number;
  /** Graphs without a date so far, and dates without a graph, in their order. Mostly there is only the latest. */
  readonly #earlier = new Map<string, Waiting>();
  #latest: Waiting | undefined;

  /** What waits is given up once an element is whole that starts more than `patience` further on. */
  constructor(patience: number) {
    this.#patience = patience;
  }

  get isSettled(): boolean {
    return !this.#latest && this.#earlier.size === 0;
  }

  /** Takes in a statement in the graph `name`, or its date. True if the stream can be cut before it. */
  see(name: string, isDate: boolean, position: number): boolean {
    if (!isDate && name === this.current) return false;
    const [wasSettled, latest, earlier] = [this.isSettled, this.#latest, this.#earlier];
    const waiting = latest?.name === name ? latest : earlier.size > 0 ? earlier.get(name) : undefined;
    this.current = isDate ? undefined : name;
    if (!waiting) {
      if (latest) earlier.set(latest.name, latest);
      this.#latest = { name, position, isDate };
    } else if (waiting.isDate !== isDate) {
      if (waiting === latest) this.#latest = undefined;
      else earlier.delete(name);
      if (earlier.size > 0) this.#giveUpBefore(waiting.position - this.#patience);
    }
    return wasSettled;
  }

  #giveUpBefore(limit: number): void {
    for (const { name, position } of this.#earlier.values()) {
      if (position >= limit) break;
      this.#earlier.delete(name);
    }
  }
}
