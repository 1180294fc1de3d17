import { allocate } from '../../../protocol/columns/arena.ts';
import type { Codes } from '../../../protocol/columns/arrays.ts';
import {
  withCodes,
  valueCount,
  compactCoded,
  PackedCoded,
  packedOf,
  type Coded,
} from '../../../protocol/columns/columns.ts';
import { PackedValues } from '../../../protocol/columns/packed-values.ts';
import { ValueTable } from '../../../protocol/columns/value-table.ts';
import { Program } from '../../../protocol/program.ts';
import { allDigits, numberFromDigits } from './digits.ts';
import { keyFrom } from './grouping.ts';

const SLOT_BITS = 15;
export const MOST_INDEXED = 1 << (SLOT_BITS - 1);
const NO_DIGITS = new Int32Array(0);

/** Numbers the rows from `row` on, up to the first whose key is new. It gives that row, and has the key and its slot in `missed`. */
type Loop = (codes: readonly Codes[], digits: readonly Int32Array[], into: Int32Array, row: number) => number;

export interface Numbering {
  /** The number of each row's key, which is below `size`. */
  readonly numbers: Int32Array;
  readonly size: number;
  /** Two numberings of one version give each key the same number. */
  readonly version: string;
  /** The key that each number stands for. */
  keys(): Coded[];
}

interface Dimension {
  readonly table: ValueTable;
  /** How many bits its codes have in a key, and how far up. */
  bits: number;
  shift: number;
  /** The last batch's dictionary, and what each of its codes adds to a key. */
  seen?: PackedValues;
  digits: Int32Array;
}

/**
 * Numbers that last from batch to batch, for keys that are few. A key's codes are the bits of one word, so a row costs a
 * single lookup, and a batch that brings no new key costs nothing more.
 */
export class KeyIndex {
  /** Goes up whenever the numbers start again from 0. */
  #generation = 0;
  #words: number[] = [];
  #dimensions: Dimension[] = [];
  /** Pairs of a key + 1, or 0 where empty, and its number. */
  readonly #slots = new Int32Array(2 << SLOT_BITS);
  readonly #missed = new Int32Array(2);
  #loop: Loop | undefined;

  /** Undefined if the keys are too many for that to pay. */
  number(keys: readonly Coded[], length: number): Numbering | undefined {
    // Where all the combinations are few, each has a number, with rows or without: that takes no lookup.
    const digits = keys.map(keyFrom);
    const combinations = digits.reduce((product, { size }) => product * size, 1);
    if (2 * combinations <= length && combinations <= MOST_INDEXED) {
      const numbers = allocate(Int32Array, length);
      numberFromDigits(digits, numbers);
      return {
        numbers,
        size: combinations,
        version: fingerprintOf(keys.map((key) => withCodes(key, new Int32Array(0)))),
        keys: () =>
          allDigits(digits, combinations).map(
            (codes, at) => new PackedCoded(codes, PackedValues.concat([packedOf(keys[at])])),
          ),
      };
    }
    const numbers = this.#lookUp(keys, length, Math.min(MOST_INDEXED, length / 2));
    const size = this.#words.length;
    return numbers && { numbers, size, version: `${this.#generation}:${size}`, keys: () => this.#keys() };
  }

  #keys(): Coded[] {
    const words = new Int32Array(this.#words);
    return this.#dimensions.map(({ table, bits, shift }) => {
      const codes = words.map((word) => (word >> shift) & ~(-1 << bits));
      return compactCoded(new PackedCoded(codes, table.values));
    });
  }

  /** Undefined if there would be more than `most` keys, and it then starts afresh. */
  #lookUp(keys: readonly Coded[], length: number, most: number): Int32Array | undefined {
    const numbers =
      keys.every((key) => valueCount(key) <= most) && this.#words.length <= most && this.#learn(keys)
        ? allocate(Int32Array, length)
        : undefined;
    const [codes, digits] = [Array.from(keys, (key) => key.codes), Array.from(this.#dimensions, (each) => each.digits)];
    const loop = (this.#loop ??= this.#loopFor(keys.length));
    for (let row = 0; numbers && this.#words.length <= most;) {
      if ((row = loop(codes, digits, numbers, row)) === length) return numbers;
      const [word, slot] = this.#missed;
      this.#slots[slot] = word + 1;
      this.#slots[slot + 1] = this.#words.push(word) - 1;
    }
    this.#forget();
    this.#dimensions = [];
    return undefined;
  }

  /** False if the codes do not fit in a word. */
  #learn(keys: readonly Coded[]): boolean {
    let shift = 0;
    keys.map(packedOf).forEach((list, at) => {
      const dimension = (this.#dimensions[at] ??= { table: new ValueTable(), bits: 0, shift, digits: NO_DIGITS });
      if (dimension.seen !== list || dimension.digits.length !== list.length || dimension.shift !== shift) {
        const codes = dimension.table.codesOf(list);
        const bits = 32 - Math.clz32(dimension.table.values.length);
        if (bits !== dimension.bits || shift !== dimension.shift) this.#forget();
        Object.assign(dimension, { bits, shift, seen: list, digits: codes.map((code) => code << shift) });
      }
      shift += dimension.bits;
    });
    return shift <= 30;
  }

  #forget(): void {
    if (this.#words.length === 0) return;
    this.#generation++;
    this.#words = [];
    this.#slots.fill(0);
  }

  #loopFor(width: number): Loop {
    const program = new Program();
    const [slots, missed] = [program.constant(this.#slots), program.constant(this.#missed)];
    const each = Array.from({ length: width }, (_, at) => at);
    return program.build(
      'codes, digits, into, row',
      `${each.map((at) => `const c${at} = codes[${at}], d${at} = digits[${at}];`).join(' ')}
      for (row |= 0; row < into.length; row = row + 1 | 0) {
        const word = ${['0', ...each.map((at) => `d${at}[c${at}[row]]`)].join(' | ')};
        let slot = Math.imul(word, ${0x9e3779b1 | 0}) >>> ${32 - SLOT_BITS} << 1, found;
        while ((found = ${slots}[slot]) !== (word + 1 | 0) && found !== 0) slot = slot + 2 & ${this.#slots.length - 1};
        if (found === 0) { ${missed}[0] = word; ${missed}[1] = slot; break; }
        into[row] = ${slots}[slot | 1];
      }
      return row;`,
    );
  }
}

/** The same for two lists of keys only if they are the same, code for code. */
export function fingerprintOf(keys: readonly Coded[]): string {
  const arrays = keys.flatMap((key) => {
    const { words, starts, length, size } = packedOf(key);
    return [key.codes, words.subarray(0, size), starts.subarray(0, length + 1)];
  });
  const textOf = ({ buffer, byteOffset, byteLength, length }: Codes): string =>
    `${length} ${byteLength} ${Buffer.from(buffer, byteOffset, byteLength).toString('latin1')}`;
  return arrays.map(textOf).join('');
}
