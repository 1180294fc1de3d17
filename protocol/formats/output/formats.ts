/** Answers as text. */
import { csvWriter } from './csv.ts';
import { jsonWriter } from './json.ts';
import type { Layout } from './layout.ts';
import { tableWriter } from './table.ts';

export interface Writer {
  /** The text for some more answers. It may hold some back. */
  write(answers: readonly object[]): string | Uint8Array;
  /** Whatever was held back. */
  flush(): string;
  /** The header that it has written, which a writer that goes on with the same file is given. */
  columns?(): readonly string[];
}

const textWriter = ({ text = '' }: Layout): Writer => ({
  write: (answers) => answers.map((answer) => (answer as Record<string, string>)[text]).join(''),
  flush: () => '',
});

const BY_NAME = {
  table: tableWriter,
  ndjson: jsonWriter,
  'sparql-json': jsonWriter,
  text: textWriter,
  csv: csvWriter,
} as const;

export const WRITERS: Record<keyof typeof BY_NAME, (layout: Layout, columns?: readonly string[]) => Writer> = BY_NAME;
