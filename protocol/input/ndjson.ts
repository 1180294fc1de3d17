import { isUtf8 } from 'node:buffer';
import type { Coded } from '../columns.ts';
import type { Row } from '../records.ts';
import { ColumnRows, valueFrom } from './columnar.ts';
import { LINE_FEED } from './csv-scanner.ts';
import { columnOf, columnsOf, fieldOf, isRowObject, type RowObject } from './objects.ts';
import { bufferFrom, countBytes, excerpt, type Fault, type Format, type Reading, type Typing } from './rows.ts';
import { NOT_UTF8, typed } from './values.ts';

type NdjsonInput = { readonly format: 'ndjson'; readonly bytes: Uint8Array };

export const NDJSON: Format = {
  hasHeader: false,
  open: (input) => new NdjsonRows(bufferFrom((input as NdjsonInput).bytes)),
  head: (bytes, isAll) =>
    isAll || bytes.includes(LINE_FEED, bytes.indexOf('{'))
      ? {
          length: 0,
          lines: 0,
          newline: LINE_FEED,
          cut: (rows) => rows.lastIndexOf(LINE_FEED) + 1,
          input: (rows): NdjsonInput => ({ format: 'ndjson', bytes: rows }),
        }
      : undefined,
};

interface Lines {
  readonly objects: RowObject[];
  readonly starts: number[];
  readonly faults: Fault[];
  count: number;
}

/** Python and others write a missing number as NaN, which JSON lacks. */
function objectFrom(line: string): RowObject | undefined {
  return (
    parsed(line) ?? parsed(line.replaceAll(/"(?:[^"\\]|\\.)*"|\bNaN\b/g, (token) => (token === 'NaN' ? 'null' : token)))
  );
}

function parsed(line: string): RowObject | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isRowObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function parseLines(bytes: Buffer): Lines {
  const lines: Lines = { objects: [], starts: [], faults: [], count: 0 };
  const isAllUtf8 = isUtf8(bytes);
  for (let start = 0, end = 0; start < bytes.length; start = end, lines.count++) {
    end = bytes.indexOf(LINE_FEED, start) + 1;
    const line = bytes.toString('utf8', start, end).trim();
    if (line === '') continue;
    const object = objectFrom(line);
    const row = lines.objects.push(object ?? {}) - 1;
    lines.starts.push(start);
    if (!object) lines.faults.push({ row, value: line, problem: 'is not a JSON object on one line' });
    else if (!isAllUtf8 && !isUtf8(bytes.subarray(start, end)))
      lines.faults.push({ row, value: line, problem: NOT_UTF8 });
  }
  return lines;
}

class NdjsonRows extends ColumnRows {
  override readonly lines: number;
  override readonly faults: readonly Fault[];
  readonly #bytes: Buffer;
  readonly #parsed: Lines;

  constructor(bytes: Buffer) {
    const lines = parseLines(bytes);
    const names = columnsOf(lines.objects);
    super(lines.objects.length, names, (name) => columnOf(lines.objects, name, names));
    this.lines = lines.count;
    this.faults = lines.faults;
    this.#bytes = bytes;
    this.#parsed = lines;
  }

  override values(column: string, reading?: Reading): Coded {
    const coded = super.values(column);
    // JSON.parse has rounded such a number, so two ids could pass for one.
    const isRounded = coded.values.map(
      (value) => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER,
    );
    const problem = 'has more digits than a JSON number keeps. Write it as a string';
    if (isRounded.includes(true)) {
      coded.codes.forEach(
        (code, row) => isRounded[code] && reading?.report({ row, column, value: coded.values[code], problem }),
      );
    }
    return coded;
  }

  override row(index: number, typing?: Typing): Row {
    const object = this.#parsed.objects[index];
    return Object.fromEntries(
      columnsOf([object]).map((name) => [name, typed(valueFrom(fieldOf(object, name)), name, typing)]),
    );
  }

  override lineOf(index: number): number {
    return countBytes(this.#bytes, LINE_FEED, this.#parsed.starts[index]);
  }

  override subset(indices: Int32Array): NdjsonInput {
    const start = (row: number): number => this.#parsed.starts[row];
    const end = (row: number): number => this.#bytes.indexOf(LINE_FEED, start(row)) + 1;
    return { format: 'ndjson', bytes: excerpt(this.#bytes, indices, start, end) };
  }
}
