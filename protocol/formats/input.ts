import { openRecordsWith, type Input } from '../columns/records.ts';
import { CSV } from './csv/format.ts';
import { NDJSON } from './json/format.ts';
import { COLUMNS } from './memory/columnar.ts';
import type { Format, Rows } from './values/rows.ts';

const FORMATS = new Map<string, Format>([
  ['csv', CSV],
  ['ndjson', NDJSON],
  ['columns', COLUMNS],
]);

/** Lets a verb bring a format of its own, when it is loaded. */
export function addFormat(name: string, format: Format): void {
  FORMATS.set(name, format);
}

export function formatNamed(name: string): Format {
  const format = FORMATS.get(name);
  if (!format) throw new RangeError(`There is no input format ${name}`);
  return format;
}

export function openInput(input: Input): Rows {
  return formatNamed(input.format).open(input);
}

openRecordsWith(openInput);
