/** Matches graphs with their dates as they pass, to tell where a stream can be cut without parting the two. */
export class Pairing {
  /** The graph that the last statement was in, to which the next may add. */
  current: string | undefined;
  readonly #patience: number;
  /** Graphs without a date so far, and dates without a graph, in their order. */
  readonly #waiting = new Map<string, { readonly position: number; readonly isDate: boolean }>();

  /** What waits is given up once an element is whole that starts more than `patience` further on. */
  constructor(patience: number) {
    this.#patience = patience;
  }

  get isSettled(): boolean {
    return this.#waiting.size === 0;
  }

  /** Takes in a statement in the graph `name`, or its date. True if the stream can be cut before it. */
  see(name: string, isDate: boolean, position: number): boolean {
    if (!isDate && name === this.current) return false;
    const wasSettled = this.isSettled;
    const waiting = this.#waiting.get(name);
    this.current = isDate ? undefined : name;
    if (!waiting) this.#waiting.set(name, { position, isDate });
    else if (waiting.isDate !== isDate) {
      this.#waiting.delete(name);
      if (this.isSettled) return false;
      for (const [other, { position: earlier }] of this.#waiting) {
        if (earlier >= waiting.position - this.#patience) break;
        this.#waiting.delete(other);
      }
    }
    return wasSettled;
  }
}
