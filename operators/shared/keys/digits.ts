import { Program } from '../../../protocol/program.ts';
import type { Key } from './grouping.ts';

type Loop = (keys: readonly Key[], into: Int32Array) => void;

/** One loop for each list of array types, so that each only ever sees those. */
const loops = new Map<string, Loop>();

/** With `inLanes`, the codes are bytes that are read four to a word, and two numbers at a time are worked out in one. */
function loopFor(count: number, inLanes: boolean): Loop {
  const each = Array.from({ length: count }, (_, at) => at);
  const number = (digit: (at: number) => string): string =>
    each.slice(1).reduce((high, at) => `(Math.imul(${high}, s${at}) + ${digit(at)} | 0)`, count > 0 ? digit(0) : '0');
  const declarations = each.map((at) => `const c${at} = keys[${at}].codes, s${at} = keys[${at}].size | 0;`).join(' ');
  const byRow = `for (let i = 0; i < into.length; i++) into[i] = ${number((at) => `c${at}[i]`)};`;
  const byWord = `for (let i = 0; i < c0.length; i++) {
    ${each.map((at) => `const w${at} = c${at}[i];`).join(' ')}
    const even = ${number((at) => `(w${at} & 0xff00ff)`)}, odd = ${number((at) => `(w${at} >> 8 & 0xff00ff)`)}, row = i << 2;
    into[row] = even & 0xffff; into[row | 1] = odd & 0xffff; into[row | 2] = even >>> 16; into[row | 3] = odd >>> 16;
  }`;
  return new Program().build('keys, into', `${declarations} ${inLanes ? byWord : byRow}`);
}

function run(keys: readonly Key[], into: Int32Array, inLanes: boolean): void {
  const types = `${keys.map(({ codes }) => codes.BYTES_PER_ELEMENT).join('')} ${inLanes}`;
  const loop = loops.get(types) ?? loopFor(keys.length, inLanes);
  loops.set(types, loop);
  loop(keys, into);
}

/** Takes each row's codes as the digits of one number, in a single pass. The product of the sizes must be below 2³¹. */
export function numberFromDigits(keys: readonly Key[], into: Int32Array): Key {
  const size = keys.reduce((product, key) => product * key.size, 1);
  const skew = (keys[0]?.codes.byteOffset ?? 0) % 4;
  const fitLanes =
    size <= 2 ** 16 && keys.every(({ codes }) => codes instanceof Uint8Array && codes.byteOffset % 4 === skew);
  const byRow = (start: number, end: number): void => {
    const stretches = keys.map((key) => ({ codes: key.codes.subarray(start, end), size: key.size }));
    run(stretches, into.subarray(start, end), false);
  };
  if (!fitLanes || keys.length === 0 || into.length < 64) byRow(0, into.length);
  else {
    const start = (4 - skew) % 4;
    const words = (into.length - start) >> 2;
    const wordsOf = ({ codes }: Key): Int32Array => new Int32Array(codes.buffer, codes.byteOffset + start, words);
    const inWords = keys.map((key) => ({ codes: wordsOf(key), size: key.size }));
    byRow(0, start);
    run(inWords, into.subarray(start), true);
    byRow(start + 4 * words, into.length);
  }
  return { codes: into, size };
}

/** The digits of every number that these keys can make. */
export function allDigits(keys: readonly Key[], count: number): Int32Array[] {
  let repeats = count;
  return keys.map(({ size }) => {
    const digits = new Int32Array(count);
    repeats /= size;
    for (let at = 0, digit = 0; at < count; digit = digit + 1 === size ? 0 : digit + 1) {
      for (const end = at + repeats; at < end;) digits[at++] = digit;
    }
    return digits;
  });
}
