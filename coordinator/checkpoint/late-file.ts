import { appendFileSync, closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import type { Row } from '../../protocol/columns/records.ts';

/** The file that late rows are added to. It is never cut: a restart passes over the rows that it finds there already. */
export class LateFile {
  readonly #path: string;
  /** How often each line stands in it after the checkpoint. */
  readonly #found = new Map<string, number>();

  constructor(path: string) {
    this.#path = path;
    if (this.size > 0 && bytesOf(path, this.size - 1, this.size).toString() !== '\n') appendFileSync(path, '\n');
  }

  get size(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }

  resumeAt(size: number): void {
    const text = bytesOf(this.#path, size, Infinity).toString();
    for (const line of text.split('\n')) this.#found.set(line, (this.#found.get(line) ?? 0) + 1);
  }

  add(rows: readonly Row[]): void {
    const isNew = (line: string): boolean => {
      const count = this.#found.get(line) ?? 0;
      if (count > 0) this.#found.set(line, count - 1);
      return count === 0;
    };
    const lines = rows.map((row) => JSON.stringify(row)).filter(isNew);
    appendFileSync(this.#path, lines.map((line) => `${line}\n`).join(''));
  }
}

/** As much of that stretch as the file has. */
export function bytesOf(path: string, start: number, end: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(Math.max(0, Math.min(end, fstatSync(file).size) - start));
    readSync(file, bytes, 0, bytes.length, start);
    return bytes;
  } finally {
    closeSync(file);
  }
}
