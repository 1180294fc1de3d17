import { startTuned } from './v8-flags.ts';
import { constants } from 'node:os';

import { UsageError, errorFrom, grouped, plural } from '../../../protocol/errors.ts';
import { Cluster } from '../../api/cluster.ts';
import type { Query } from '../../api/query.ts';
import { namedInputs } from '../../connectors/named-files.ts';
import type { Report } from '../views/report.ts';
import { AnswerSink } from './answer-sink.ts';
import type { QueryCommand } from './arguments.ts';
import { checkPaths, statusOf } from './paths.ts';
import { stopSignal } from './signals.ts';
import { clearProgress, say, showProgress } from './stderr.ts';

/** Less than this is read before threads could start. */
const SMALL_INPUT_BYTES = 4 << 20;
const PROGRESS_MS = 250;

export async function run(command: QueryCommand): Promise<void> {
  const { text, inputs, options, isQuiet, nats, workers } = command;
  const named = options.subscribe === undefined ? namedInputs(text, options) : [];
  const isPiped = (inputs.length === 0 && !named) || inputs[0] === '-';
  if (inputs.length === 0 && isPiped && process.stdin.isTTY)
    throw new UsageError('Name an input file, or pipe one in.');
  const paths = [...inputs, ...(named ?? [])];
  const size = isPiped || options.subscribe !== undefined ? Infinity : sizeOf(paths);
  checkPaths(command, paths, isPiped);

  const cluster = await (nats === undefined
    ? startTuned(size === Infinity, workers ?? (size < SMALL_INPUT_BYTES ? 0 : undefined))
    : Cluster.connect(nats, { workers }));
  const stop = new AbortController();
  const sink = new AnswerSink(command, stop);
  let progress: NodeJS.Timeout | undefined;
  let report: Report | undefined;
  try {
    const query = await cluster.query(text, {
      ...options,
      ...(command.output === undefined ? { onCheckpoint: () => sink.drain() } : { sink }),
      lineSink: command.report === undefined && options.publish === undefined ? sink.lines : undefined,
      onNotice: (notice) => (isQuiet && notice.startsWith('Time:') ? undefined : say(notice)),
      signal: stop.signal,
    });
    sink.layout = () => query.layout;
    if (command.report !== undefined)
      report = (await import('../views/report.ts')).startReport(command.report, text, cluster, query);
    if (options.state !== undefined) pauseOnSignal(query, cluster);
    void query.consume(isPiped ? process.stdin : inputs);
    if (process.stderr.isTTY && !isQuiet) progress = watch(query, size);
    for await (const answers of query.batches()) {
      report?.add(answers);
      if (options.publish === undefined) await sink.write(answers);
    }
    await sink.close(true);
    await report?.close(process.exitCode ? 'stopped' : 'finished');
  } catch (error) {
    await sink.close(false).catch(() => {});
    const cause: NodeJS.ErrnoException = errorFrom(stop.signal.reason ?? error);
    // Whoever closed the pipe has all the answers that they want.
    if (cause.code === 'EPIPE') return await report?.close('stopped');
    await report?.close('failed', cause).catch((failure: Error) => say(failure.message));
    throw cause;
  } finally {
    clearInterval(progress);
    clearProgress();
    await cluster.close();
  }
}

/** In bytes. It is Infinity if one of them is a pipe or compressed, so that only reading it would tell. */
function sizeOf(paths: readonly string[]): number {
  const files = paths.map(statusOf);
  if (files.some((file) => file && !file.isFile()) || paths.some((path) => /^-$|\.gz$/i.test(path))) return Infinity;
  return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}

function pauseOnSignal(query: Query, cluster: Cluster): void {
  const signal = stopSignal();
  signal.addEventListener('abort', () => {
    process.exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
    cluster.giveUpOnOutage();
    query.pause().catch(() => {});
  });
}

function watch(query: Query, size: number): NodeJS.Timeout {
  const start = performance.now();
  return setInterval(() => {
    const { rows, bytes } = query.stats();
    const share = size < Infinity ? `${Math.floor((100 * bytes) / size)}%  ` : '';
    const rate = Math.round((1000 * rows) / (performance.now() - start));
    showProgress(`${share}${plural(rows, 'row')}, ${grouped(rate)} a second`);
  }, PROGRESS_MS);
}
