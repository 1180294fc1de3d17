/** Answers as text. */
import { csvWriter } from './csv.ts';
import { tableWriter } from './table.ts';

export interface Writer {
  /** The text for some more answers. It may hold some back. */
  write(answers: readonly object[]): string;
  /** Whatever was held back. */
  flush(): string;
}

export const WRITERS = {
  table: tableWriter,
  ndjson: (): Writer => ({
    write: (answers) => answers.map((answer) => `${JSON.stringify(answer)}\n`).join(''),
    flush: () => '',
  }),
  csv: csvWriter,
} as const;
