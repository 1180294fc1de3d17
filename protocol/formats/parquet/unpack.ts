import { parquetSchema, type ColumnMetaData, type FileMetaData, type SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { readColumn } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel, getTreePath, isFlatColumn } from 'hyparquet/src/schema.js';
import type { Zone } from '../../time/zone.ts';
import {
  SAMPLE_ROWS,
  columnsFromFields,
  inputFromColumns,
  type NamedColumn,
  type Packed,
  type Unpack,
} from '../memory/packed.ts';
import { viewOf } from '../values/lanes.ts';
import { columnFromPages } from './columns.ts';
import { compressors } from './pages.ts';
import { converterOf, dateParsers, unmarked } from './values.ts';

/** One row group: the file's metadata with that group alone, and the stretches of the file that the named columns lie in. */
export type ParquetInput = Packed & {
  readonly metadata: string;
  readonly names: readonly string[];
  readonly stretches: readonly { readonly start: number; readonly bytes: Uint8Array }[];
};

export function textFromMetadata(metadata: FileMetaData): string {
  const isBulk = (name: string): boolean => ['statistics', 'size_statistics', 'key_value_metadata'].includes(name);
  return JSON.stringify(metadata, (name, value: unknown) =>
    isBulk(name) ? undefined : typeof value === 'bigint' ? { bigint: String(value) } : value,
  );
}

export function metadataFrom(text: string): FileMetaData {
  return JSON.parse(text, (_, value: { bigint?: string } | null) =>
    value?.bigint ? BigInt(value.bigint) : value,
  ) as FileMetaData;
}

export const unpackParquet: Unpack = (input, zone, manner) => {
  const { names, stretches, metadata: text } = input as ParquetInput;
  const metadata = metadataFrom(text);
  const root = parquetSchema(metadata);
  const length = Math.min(Number(metadata.num_rows), manner === 'sample' ? SAMPLE_ROWS : Infinity);
  const chunks = new Map(metadata.row_groups[0].columns.map(({ meta_data: own }) => [own?.path_in_schema[0], own]));
  const columns: NamedColumn[] = [];
  for (const child of root.children.filter(({ element }) => names.includes(element.name))) {
    const { name } = child.element;
    const chunk = chunks.get(name);
    const stretch = chunk && stretches.find(({ start }) => start === startOf(chunk));
    const column = stretch && columnFromPages(stretch.bytes, chunk, [root, child], length);
    columns.push(...(column ? [[name, column] as const] : columnsByValue(child, metadata, stretches, zone)));
  }
  return inputFromColumns(length, columns);
};

export const startOf = (chunk: ColumnMetaData): number =>
  Number(chunk.dictionary_page_offset || chunk.data_page_offset);

/** A column of any kind. Even a sample takes all of it, since any row may bring a nested field. */
export function columnsByValue(
  column: SchemaTree,
  metadata: FileMetaData,
  stretches: ParquetInput['stretches'],
  zone: Zone,
): NamedColumn[] {
  const { name } = column.element;
  const length = Number(metadata.num_rows);
  const root = parquetSchema({ schema: unmarked(parquetSchema(metadata)) });
  const parsers = { ...DEFAULT_PARSERS, ...dateParsers(zone) };
  const chunks = metadata.row_groups[0].columns.flatMap(({ meta_data: chunk }) =>
    chunk?.path_in_schema[0] === name ? [chunk] : [],
  );
  const leaves = chunks.map((chunk) => {
    const { bytes = new Uint8Array(0) } = stretches.find(({ start }) => start === startOf(chunk)) ?? {};
    const pathInSchema = chunk.path_in_schema;
    const schemaPath = getTreePath(root, pathInSchema);
    const { element } = schemaPath[schemaPath.length - 1];
    const decoder = { ...chunk, pathInSchema, schemaPath, element, compressors, parsers, utf8: false };
    const selection = { groupStart: 0, selectStart: 0, selectEnd: length, groupRows: length };
    const leaf = readColumn({ view: viewOf(bytes), offset: 0 }, selection, decoder);
    const rows = leaf.numRows ?? leaf.data.reduce((count, page) => count + page.length, 0);
    if (rows !== length) throw new RangeError(`column ${name} has ${rows} of ${length} values`);
    return [pathInSchema.join('.'), withoutPadding(leaf, schemaPath)] as const;
  });
  const path = getTreePath(root, [name]);
  const fields = isFlatColumn(path)
    ? ([] as unknown[]).concat(...leaves[0][1].data.map((page) => Array.from<unknown>(page)))
    : Array.from<unknown>(assembleColumn(path[1], new Map(leaves), parsers, 0, length));
  return columnsFromFields(name, fields.map(converterOf(column, zone)));
}

type Leaf = ReturnType<typeof readColumn>;

/** DuckDB writes a null array of a fixed size as that many entries, and hyparquet would take each for a row. */
function withoutPadding(leaf: Leaf, schemaPath: SchemaTree[]): Leaf {
  const { definitionLevels: defined, repetitionLevels: repeated } = leaf;
  if (!defined || !repeated?.length) return leaf;
  // An entry that goes on with a list has to be defined at least as far as that list.
  const lists = schemaPath.flatMap(({ element }, at) =>
    element.repetition_type === 'REPEATED' ? [getMaxDefinitionLevel(schemaPath.slice(0, at + 1))] : [],
  );
  const isReal = (_: number, at: number): boolean => !(defined[at] < lists[repeated[at] - 1]);
  return { ...leaf, definitionLevels: defined.filter(isReal), repetitionLevels: repeated.filter(isReal) };
}
