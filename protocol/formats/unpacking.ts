/** The libraries of binary formats load only when one is met. */
import type { Input } from '../columns/records.ts';
import type { Zone } from '../time/zone.ts';
import type { ColumnsInput } from './memory/columnar.ts';
import { undecodable, type Manner, type Packed, type Unpack } from './memory/packed.ts';

const UNPACKERS: Partial<Record<string, () => Promise<Unpack>>> = {
  arrow: async () => (await import('./arrow/unpack.ts')).unpackArrow,
  parquet: async () => (await import('./parquet/unpack.ts')).unpackParquet,
};

export const isPacked = (input: Input): input is Packed => Object.hasOwn(UNPACKERS, input.format);

export async function unpackerOf(format: string) {
  const unpack = await (UNPACKERS[format] as () => Promise<Unpack>)();
  return (input: Packed, zone: Zone, manner: Manner = 'whole'): ColumnsInput => {
    try {
      return unpack(input, zone, manner);
    } catch (error) {
      throw undecodable(input.source, error);
    }
  };
}

export const unpacked = async (input: Packed, zone: Zone, manner?: Manner): Promise<ColumnsInput> =>
  (await unpackerOf(input.format))(input, zone, manner);
