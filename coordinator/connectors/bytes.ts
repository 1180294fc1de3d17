/** Tells a source's format from its first bytes. */
import { DataError } from '../../protocol/errors.ts';
import { Paused, type SourceContext } from '../contract/delivery.ts';
import type { ByteReader } from './byte-readers.ts';
import { ArrayUnwrapper } from './json-array.ts';
import { deliverText } from './text.ts';
import { Unsent } from './unsent.ts';

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const MAX_BLANK_BYTES = 1 << 20;

export async function* deliverBytes(opening: ByteReader | Promise<ByteReader>, name: string, context: SourceContext) {
  const reader = await opening;
  const unsent = new Unsent(reader);
  try {
    const text = (): string => unsent.bytes.toString('latin1', 0, MAX_BLANK_BYTES);
    const isUnclear = (): boolean => !/\S[^]*\n|\S[^]{7}/.test(text().slice(0, 4096)) || /^[\s[]*$/.test(text());
    while (!unsent.isAll && unsent.bytes.length < MAX_BLANK_BYTES && isUnclear()) await unsent.readMore();
    if (unsent.bytes.subarray(0, 3).equals(BYTE_ORDER_MARK)) unsent.take(3);
    const start = text().trimStart().slice(0, 256);
    const { inputFormat } = context.options;

    if (start.startsWith('ARROW1') || start.startsWith('ÿÿÿÿ'))
      yield* (await import('./arrow.ts')).deliverArrow(unsent, name, context);
    else if (start.startsWith('PAR1') && /[^\s!-~]/.test(start.slice(0, 8))) {
      if (!reader.file)
        throw new DataError(`${name} is Parquet, which has its index at its end. Name it as a plain file.`);
      yield* (await import('./parquet.ts')).deliverParquet(reader.file, context);
    } else if (/^(ÿþ|þÿ)/.test(start)) {
      throw new DataError(`${name} is not UTF-8. Read it with --encoding utf-16${start[0] === 'ÿ' ? 'le' : 'be'}.`);
    } else if (start.includes('\0'))
      throw new DataError(`${name} is not UTF-8 text. If it is text, name its --encoding.`);
    else if (/^\[\s*[{\]]/.test(start) && inputFormat !== 'csv') {
      const unwrapper = new ArrayUnwrapper();
      unsent.rewriteWith((bytes) => unwrapper.rewrite(bytes));
      yield* deliverText(unsent, 'ndjson', { name, unit: 'row' }, context);
      if (!unwrapper.isClosed) throw new DataError(`${name} ends before its JSON array does.`);
    } else {
      // Lines above the first object are taken for NDJSON too, so that the error names them.
      const isJson = /^\{|^\s*\{\s*"/m.test(start) && !/^[^{\n]*[,;\t]/.test(start);
      yield* deliverText(unsent, inputFormat ?? (isJson ? 'ndjson' : 'csv'), { name, unit: 'line' }, context);
    }
  } catch (error) {
    if (error instanceof Paused && !reader.file && unsent.bytes.length > 0)
      context.notify(`${name} stopped in the middle of a row, which was not taken in.`);
    throw error;
  } finally {
    await reader.close();
    unsent.close();
  }
}
