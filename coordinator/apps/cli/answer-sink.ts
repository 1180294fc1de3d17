import { once } from 'node:events';
import { createWriteStream, existsSync, fstatSync, fsync, truncateSync, type WriteStream } from 'node:fs';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import { ManyworldsError, UsageError } from '../../../protocol/errors.ts';
import { WRITERS, type Writer } from '../../../protocol/formats/output/formats.ts';
import type { Layout } from '../../../protocol/formats/output/layout.ts';
import { bytesOf } from '../../checkpoint/late-file.ts';
import type { LineSink, Sink } from '../../contract/options.ts';
import type { QueryCommand } from './arguments.ts';
import { clearProgress } from './stderr.ts';

/** How long a table waits for more rows to size its columns by. */
const TABLE_WAIT_MS = 20;
const ANSWERS_A_WRITE = 2048;

/** Where an output file stood at a checkpoint. */
type Mark = {
  readonly bytes: number;
  readonly checksum: number;
  readonly format: string;
  readonly columns: readonly string[];
};

/** Of the last bytes before that point: enough to tell this file from another. */
const checksumAt = (path: string, end: number): number => crc32(bytesOf(path, Math.max(0, end - 4096), end));

/** Standard output or a file. A file is opened only once there is something for it, so that a bad query does not empty it. */
export class AnswerSink implements Sink {
  /** Asked once there are answers. */
  layout = (): Layout => ({});
  readonly #path: string | undefined;
  readonly #chosen: QueryCommand['format'];
  readonly #format: keyof typeof WRITERS;
  readonly #stop: AbortController;
  #stream: Writable | undefined;
  #writer: Writer | undefined;
  #waiting: NodeJS.Timeout | undefined;
  #mark: Pick<Mark, 'bytes' | 'columns'> = { bytes: 0, columns: [] };

  /** A failure to write aborts `stop`. */
  constructor({ output, format }: QueryCommand, stop: AbortController) {
    this.#path = output;
    this.#chosen = format;
    this.#format =
      format ??
      (/\.csv$/i.test(output ?? '') ? 'csv' : output === undefined && process.stdout.isTTY ? 'table' : 'ndjson');
    this.#stop = stop;
  }

  /** Undefined unless the format has a line or more for each answer. */
  get lines(): LineSink | undefined {
    const format = this.#format;
    if (format !== 'csv' && format !== 'ndjson') return undefined;
    const writeLines = async (header: readonly string[], lines: Uint8Array): Promise<void> => {
      this.#send(this.#openWriter().open?.(header) ?? '');
      await this.#sendWhenFree(lines);
    };
    return { format, writeLines };
  }

  async write(answers: readonly object[]): Promise<void> {
    const writer = this.#openWriter();
    for (let at = 0; at < answers.length; at += ANSWERS_A_WRITE)
      await this.#sendWhenFree(writer.write(answers.slice(at, at + ANSWERS_A_WRITE)));
    this.#waiting ??= setTimeout(() => this.#flush(), TABLE_WAIT_MS);
  }

  /** Waits until all the answers so far have left this process. */
  async drain(): Promise<void> {
    this.#flush();
    const stream = this.#stream;
    // A stream tells its writers of a failure before it tells its listeners.
    const error = stream && (await new Promise<Error | null | undefined>((resolve) => stream.write('', resolve)));
    if (error) this.#fail(stream.errored ?? error);
    this.#stop.signal.throwIfAborted();
  }

  async secure(): Promise<Mark> {
    await this.drain();
    const file = this.#stream as (WriteStream & { fd: number }) | undefined;
    const isRegular = file !== undefined && fstatSync(file.fd).isFile();
    if (isRegular) await promisify(fsync)(file.fd);
    const bytes = this.#mark.bytes + (isRegular ? file.bytesWritten : 0);
    return {
      bytes,
      checksum: bytes > 0 ? checksumAt(this.#path as string, bytes) : 0,
      format: this.#format,
      columns: this.#writer?.columns?.() ?? this.#mark.columns,
    };
  }

  /** Whatever was written after the checkpoint is cut off, since it will be written again. */
  restore(saved: unknown, isFinished: boolean): void {
    const mark = saved as Mark | undefined;
    const path = this.#path as string;
    if (!mark || mark.bytes === 0) return;
    if (mark.format !== this.#format)
      throw new UsageError(`${path} was begun as ${mark.format}. Go on with --format ${mark.format}.`);
    if (!existsSync(path) || checksumAt(path, mark.bytes) !== mark.checksum)
      throw new UsageError(
        `${path} is not the output that this run has been writing. Put it back as it was, or start afresh with a new --state folder.`,
      );
    if (!isFinished) truncateSync(path, mark.bytes);
    this.#mark = mark;
  }

  /** After a run that has not failed, a file exists even if there were no answers. */
  async close(hasSucceeded: boolean): Promise<void> {
    if (hasSucceeded) this.#open();
    await this.drain().finally(() => this.#path !== undefined && this.#stream?.end());
  }

  #openWriter(): Writer {
    const layout = this.layout();
    return (this.#writer ??= WRITERS[layout.text && !this.#chosen ? 'text' : this.#format](layout, this.#mark.columns));
  }

  async #sendWhenFree(text: string | Uint8Array): Promise<void> {
    if (!this.#send(text)) await once(this.#open(), 'drain', { signal: this.#stop.signal });
  }

  #flush(): void {
    clearTimeout(this.#waiting);
    this.#waiting = undefined;
    this.#send(this.#writer?.flush() ?? '');
  }

  #send(text: string | Uint8Array): boolean {
    if (text.length > 0) clearProgress();
    return text.length === 0 || this.#open().write(text);
  }

  #fail(error: NodeJS.ErrnoException): void {
    const message = `Cannot write ${this.#path ?? 'the answers'}: ${error.message}`;
    this.#stop.abort(error.code === 'EPIPE' ? error : new ManyworldsError(message));
  }

  #open(): Writable {
    const path = this.#path;
    const open = (): Writable =>
      path === undefined
        ? process.stdout
        : createWriteStream(path, { flags: this.#mark.bytes > 0 ? 'a' : 'w', highWaterMark: 1 << 20 });
    return (this.#stream ??= open().on('error', (error) => this.#fail(error)));
  }
}
