/** Lets tasks wait for a condition. Whoever may have made one true calls `check`. Once it has failed, no one waits. */
export class Gate {
  #error: Error | undefined;
  #waiting: (() => void)[] = [];

  get error(): Error | undefined {
    return this.#error;
  }

  async until(condition: () => boolean): Promise<void> {
    while (!this.#error && !condition()) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    if (this.#error) throw this.#error;
  }

  /** `work`'s result, unless the gate fails first. Unlike a race with a lasting promise, this leaves nothing behind. */
  async during<T>(work: Promise<T>): Promise<T> {
    let isSettled = false;
    const settle = (): void => {
      isSettled = true;
      this.check();
    };
    work.then(settle, settle);
    await this.until(() => isSettled);
    return work;
  }

  check(): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    for (const wake of waiting) wake();
  }

  /** The first error stands. */
  fail(error: Error): void {
    this.#error ??= error;
    this.check();
  }
}
