/** Answers as text. */
import { csvWriter } from './csv.ts';
import type { Layout } from './layout.ts';
import { tableWriter } from './table.ts';

export interface Writer {
  /** The text for some more answers. It may hold some back. */
  write(answers: readonly object[]): string;
  /** Whatever was held back. */
  flush(): string;
  /** The header that it has written, which a writer that goes on with the same file is given. */
  columns?(): readonly string[];
}

function writerOf(spell: (answer: object) => string): Writer {
  return { write: (answers) => answers.map(spell).join(''), flush: () => '' };
}

const jsonWriter = (): Writer => writerOf((answer) => `${JSON.stringify(answer)}\n`);

const BY_NAME = {
  table: tableWriter,
  ndjson: jsonWriter,
  'sparql-json': jsonWriter,
  text: ({ text = '' }: Layout): Writer => writerOf((answer) => (answer as Record<string, string>)[text]),
  csv: csvWriter,
} as const;

export const WRITERS: Record<keyof typeof BY_NAME, (layout: Layout, columns?: readonly string[]) => Writer> = BY_NAME;
