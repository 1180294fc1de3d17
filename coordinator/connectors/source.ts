/** Tells apart the things that a query can consume. */
import { UsageError, quoted } from '../../protocol/errors.ts';
import type { Deliver } from '../checkpoint/replay.ts';
import type { Delivery, SourceContext } from '../contract/delivery.ts';
import { isPath, type Path } from '../contract/resource-options.ts';
import { isStandardInput, unreadable, type Text } from './byte-readers.ts';
import { bytesOrItems, fileSource, isIterable, type Items } from './byte-sources.ts';
import { deliverBytes } from './bytes.ts';
import { MemorySource, isColumns, type Data } from './memory.ts';
import { entriesOf } from './named-files.ts';

/** One or more files; rows or columns; the bytes or the stream of any format; or an iterable of rows or of columns. */
export type Source = Path | readonly Path[] | Data | Text | Iterable<Data> | AsyncIterable<Data>;

export type Opened =
  /** `canRepeat` means that all of it is there already, so it can be read again, and its rows may be in any order. */
  { readonly deliver: Deliver; readonly canRepeat: boolean } | { readonly pieces: Items<Data> };

/** Whether it is all the rows or all the columns, and not a list of batches of them. */
function isWhole(source: unknown): source is Data {
  if (Array.isArray(source)) return !Array.isArray(source[0]) && !isColumns(Object(source[0]) as object);
  return typeof source === 'object' && source !== null && !ArrayBuffer.isView(source) && isColumns(source);
}

export async function openSource(source: unknown, context: SourceContext): Promise<Opened> {
  if (context.statement.sparql)
    return (await import('./rdf.ts')).openStreams(source, context.statement.sparql, context);
  const list: unknown[] = Array.isArray(source) ? source : [source];
  if (list.length > 0 && list.every(isPath)) return openFiles(list, context);
  if (isWhole(source)) return { deliver: () => new MemorySource(context).deliver(source, true), canRepeat: true };
  if (!isIterable(source) || (ArrayBuffer.isView(source) && !(source instanceof Uint8Array)))
    throw new UsageError(
      `Cannot consume ${quoted(source)}. Give a path, a stream, an array of rows, columns, or an iterable of those.`,
    );
  const input = await bytesOrItems(source, isStandardInput(source) ? 'stdin' : 'input');
  if ('items' in input) return { pieces: input.items as Items<Data> };
  return { deliver: () => deliverBytes(input.open(context), input.name, context), canRepeat: input.canRepeat };
}

/** The sources that a query reads besides its input: the files that the option `stream` gives those names. */
export async function openOthers(context: SourceContext): Promise<Deliver[]> {
  const open = async (name: string): Promise<Deliver> => {
    const paths = entriesOf(context.options.stream, 'stream')
      .filter(([own]) => own === name)
      .flatMap(([, path]) => path);
    const opened = paths.length > 0 ? await openSource(paths, context) : undefined;
    if (opened && 'deliver' in opened && opened.canRepeat) return opened.deliver;
    throw new UsageError(`The query reads ${name}. Name a plain file for it, with --stream ${name}=FILE.`);
  };
  return Promise.all(context.statement.others.map(open));
}

async function openFiles(paths: readonly Path[], context: SourceContext): Promise<Opened> {
  const files = await Promise.all(paths.map(fileSource));
  async function* deliver(): AsyncGenerator<Delivery> {
    for (const { name, open } of files) {
      try {
        yield* deliverBytes(open(context), name, context);
      } catch (error) {
        throw error instanceof Error && 'code' in error ? unreadable(name, error) : error;
      }
    }
  }
  return { deliver, canRepeat: files.every(({ canRepeat }) => canRepeat) };
}
