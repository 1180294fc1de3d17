const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Aborts at the first SIGINT or SIGTERM, with its name as the reason. A second stops the process as usual. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  const stop = (name: NodeJS.Signals): void => {
    for (const signal of SIGNALS) process.off(signal, stop);
    controller.abort(name);
  };
  for (const signal of SIGNALS) process.on(signal, stop);
  return controller.signal;
}
