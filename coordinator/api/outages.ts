const CHECK_MS = 1000;
const CHECKS = 3;

/** Tells a cluster's queries when they have been waiting a few seconds for the broker or for a node. */
export class Outages {
  #checks = 0;
  #onNext: ((what: string) => void) | undefined;

  constructor(
    missing: () => string | undefined,
    queries: Iterable<{ notify(notice: string): void }>,
    closed: AbortSignal,
  ) {
    const timer = setInterval(() => {
      const what = missing();
      this.#checks = what === undefined ? 0 : this.#checks + 1;
      if (what === undefined || this.#checks < CHECKS) return;
      if (this.#checks === CHECKS) for (const query of queries) query.notify(`Waiting for ${what}.`);
      this.#onNext?.(what);
    }, CHECK_MS).unref();
    closed.addEventListener('abort', () => clearInterval(timer));
  }

  /** Also for one that has begun already. */
  onNext(listener: (what: string) => void): void {
    this.#onNext = listener;
  }
}
