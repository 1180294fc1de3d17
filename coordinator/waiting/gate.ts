import { errorFrom } from '../../protocol/errors.ts';

/** Lets tasks wait for a condition. Whoever may have made one true calls `check`. Once it has failed, no one waits. */
export class Gate {
  /** Set by `fail` alone. */
  error: Error | undefined;
  readonly #waiting: (() => void)[] = [];

  async until(condition: () => boolean): Promise<void> {
    while (!this.error && !condition()) await new Promise<void>((resolve) => this.#waiting.push(resolve));
    if (this.error) throw this.error;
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

  /** Rejects when the gate fails. */
  failure(): Promise<void> {
    return this.until(() => false);
  }

  check(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  /** The first error stands. */
  fail(error: Error): void {
    this.error ??= error;
    this.check();
  }
}

/** `work`'s result, unless one of the signals aborts first. */
export function unlessAborted<T>(work: Promise<T>, ...signals: (AbortSignal | undefined)[]): Promise<T> {
  const gate = new Gate();
  const stop = (): void => gate.fail(errorFrom(signals.find((signal) => signal?.aborted)?.reason));
  for (const signal of signals) signal?.addEventListener('abort', stop);
  if (signals.some((signal) => signal?.aborted)) stop();
  return gate.during(work).finally(() => signals.forEach((signal) => signal?.removeEventListener('abort', stop)));
}
