/** Answers as text. */
import { ByteText, type Encode } from './byte-text.ts';
import { CSV_TEMPLATES, csvColumns, csvEncoder, csvHeader } from './csv.ts';
import { JSON_TEMPLATES, jsonEncoder } from './json.ts';
import type { Layout } from './layout.ts';
import { tableWriter } from './table.ts';
import type { TemplateFormat } from './template.ts';

export interface Writer {
  /** The text for some more answers. It may hold some back. */
  write(answers: readonly object[]): string | Uint8Array;
  /** Whatever was held back. */
  flush(): string;
  /** The header that it has written, which a writer that goes on with the same file is given. */
  columns?(): readonly string[];
  /** What has to stand before lines with these columns that were encoded elsewhere. */
  open?(columns: readonly string[]): string;
}

/** A format in which an answer's lines do not depend on the other answers, once the columns are chosen. */
export interface LineFormat {
  readonly templates: TemplateFormat;
  columnsOf(answers: readonly object[], layout: Layout): readonly string[];
  headerOf(columns: readonly string[]): string;
  encoder(text: ByteText, layout: Layout, columns: readonly string[]): Encode;
}

export const LINE_FORMATS = {
  csv: { columnsOf: csvColumns, headerOf: csvHeader, encoder: csvEncoder, templates: CSV_TEMPLATES },
  ndjson: { columnsOf: () => [], headerOf: () => '', encoder: jsonEncoder, templates: JSON_TEMPLATES },
} as const satisfies Record<string, LineFormat>;

export type LineFormatName = keyof typeof LINE_FORMATS;

const lineWriter =
  (format: LineFormat) =>
  (layout: Layout, written: readonly string[] = []): Writer => {
    const text = new ByteText();
    let columns = written;
    const open = (chosen: readonly string[]): string =>
      columns.length > 0 || chosen.length === 0 ? '' : format.headerOf((columns = chosen));
    let encode: Encode | undefined;
    return {
      write(answers) {
        if (columns.length === 0) text.text(open(format.columnsOf(answers, layout)));
        if (answers.length > 0) answers.forEach((encode ??= format.encoder(text, layout, columns)));
        return new Uint8Array(text.lend());
      },
      flush: () => '',
      columns: () => columns,
      open,
    };
  };

const textWriter = ({ text = '' }: Layout): Writer => ({
  write: (answers) => answers.map((answer) => (answer as Record<string, string>)[text]).join(''),
  flush: () => '',
});

const BY_NAME = {
  table: tableWriter,
  ndjson: lineWriter(LINE_FORMATS.ndjson),
  'sparql-json': lineWriter(LINE_FORMATS.ndjson),
  text: textWriter,
  csv: lineWriter(LINE_FORMATS.csv),
} as const;

export const WRITERS: Record<keyof typeof BY_NAME, (layout: Layout, columns?: readonly string[]) => Writer> = BY_NAME;
