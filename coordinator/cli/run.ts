import { once } from 'node:events';
import { createWriteStream, statSync, type Stats } from 'node:fs';
import type { Writable } from 'node:stream';
import { ManyworldsError, UsageError, errorFrom, grouped, plural } from '../../protocol/errors.ts';
import { WRITERS, type Writer } from '../../protocol/output/formats.ts';
import { Cluster } from '../cluster.ts';
import { namedInputs } from '../named-files.ts';
import type { Query } from '../query.ts';
import type { QueryCommand } from './arguments.ts';
import { clearProgress, say, showProgress } from './stderr.ts';

/** Less than this is read before threads could start. */
const SMALL_INPUT_BYTES = 4 << 20;
const PROGRESS_MS = 250;
/** How long a table waits for more rows to size its columns by. */
const TABLE_WAIT_MS = 20;
const ANSWERS_A_WRITE = 2048;

function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export async function run(command: QueryCommand): Promise<void> {
  const { text, inputs, options, isQuiet } = command;
  const named = namedInputs(text, options);
  const isPiped = (inputs.length === 0 && !named) || inputs[0] === '-';
  if (inputs.length === 0 && isPiped && process.stdin.isTTY)
    throw new UsageError('Name an input file, or pipe one in.');
  const paths = [...inputs, ...(named ?? [])];
  const files = isPiped ? [] : paths.map(statusOf);
  const isSized =
    !isPiped && files.every((file) => file?.isFile() ?? true) && !paths.some((path) => /^-$|\.gz$/i.test(path));
  const size = isSized ? files.reduce((sum, file) => sum + (file?.size ?? 0), 0) : Infinity;
  for (const path of [command.output, options.late].filter((each) => typeof each === 'string')) {
    const target = statusOf(path);
    if (target?.isFile() && files.some((file) => file?.ino === target.ino && file.dev === target.dev)) {
      throw new UsageError(`${path} is an input, so nothing is written to it.`);
    }
  }

  const cluster = await Cluster.start({ workers: command.workers ?? (size < SMALL_INPUT_BYTES ? 0 : undefined) });
  const stop = new AbortController();
  let progress: NodeJS.Timeout | undefined;
  try {
    const onNotice = (notice: string): void => {
      if (!(isQuiet && notice.startsWith('Time:'))) say(notice);
    };
    const query = await cluster.query(text, { ...options, onNotice, signal: stop.signal });
    void query.consume(isPiped ? process.stdin : inputs);
    if (process.stderr.isTTY && !isQuiet) progress = watch(query, size);
    await writeAnswers(query, command, stop);
  } catch (error) {
    // Whoever closed the pipe has all the answers that they want.
    if ((stop.signal.reason as NodeJS.ErrnoException | undefined)?.code !== 'EPIPE') throw error;
  } finally {
    clearInterval(progress);
    clearProgress();
    await cluster.close();
  }
}

function watch(query: Query, size: number): NodeJS.Timeout {
  const start = performance.now();
  return setInterval(() => {
    const { rows, bytes } = query.stats();
    const share = size < Infinity ? `${Math.floor((100 * bytes) / size)}%  ` : '';
    showProgress(
      `${share}${plural(rows, 'row')}, ${grouped(Math.round((1000 * rows) / (performance.now() - start)))} a second`,
    );
  }, PROGRESS_MS);
}

async function writeAnswers(query: Query, { format, output }: QueryCommand, stop: AbortController): Promise<void> {
  // A file is opened only once there is something for it, so that a bad query does not empty it.
  let sink: Writable | undefined;
  const open = (): Writable =>
    (sink ??= (output === undefined ? process.stdout : createWriteStream(output)).on(
      'error',
      (error: NodeJS.ErrnoException) =>
        stop.abort(
          error.code === 'EPIPE'
            ? error
            : new ManyworldsError(`Cannot write ${output ?? 'the answers'}: ${error.message}`),
        ),
    ));
  const write = (text: string): boolean => {
    if (text !== '') clearProgress();
    return text === '' || open().write(text);
  };
  const byDefault = /\.csv$/i.test(output ?? '')
    ? 'csv'
    : output === undefined && process.stdout.isTTY
      ? 'table'
      : 'ndjson';
  let writer: Writer | undefined;
  let waiting: NodeJS.Timeout | undefined;
  const flush = (): void => {
    clearTimeout(waiting);
    waiting = undefined;
    write(writer?.flush() ?? '');
  };
  try {
    for await (const answers of query.batches()) {
      writer ??= WRITERS[format ?? (query.layout.text ? 'text' : byDefault)](query.layout);
      for (let at = 0; at < answers.length; at += ANSWERS_A_WRITE) {
        if (!write(writer.write(answers.slice(at, at + ANSWERS_A_WRITE))))
          await once(open(), 'drain', { signal: stop.signal });
      }
      waiting ??= setTimeout(flush, TABLE_WAIT_MS);
    }
    open();
  } catch (error) {
    throw errorFrom(stop.signal.reason ?? error);
  } finally {
    flush();
    await new Promise((resolve) =>
      sink && sink !== process.stdout ? sink.end(resolve) : (sink?.write('', resolve) ?? resolve(undefined)),
    );
  }
  stop.signal.throwIfAborted();
}
