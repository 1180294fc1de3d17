/**
 * Code that reads one field from the window, for the loops that CSV and NDJSON generate. Each field of a row has code of
 * its own, so its branches are predictable. Nothing of the input's is in the code but numbers.
 *
 * The code finds `at` at the field. If the field has a usual form, it sets `values[row]` and leaves `at` just after it.
 */
import { EXACT_DIGITS } from '../../columns/digits.ts';
import type { Program } from '../../program.ts';
import type { Zone } from '../../time/zone.ts';
import { IsoReader, POWERS, numberFromBytes } from '../values/bytes.ts';
import { everyLane } from '../values/lanes.ts';
import { MIXERS, TEXT_BITS, type KnownTexts } from './known-texts.ts';
import { view, bytes } from './window.ts';

export interface Field {
  readonly program: Program;
  /** The name of the column's array. */
  readonly values: string;
  /** Code for a field of any other form. It finds `start` at the field. */
  readonly otherwise: string;
}

const HIGH_BITS = everyLane(0x80);

/** Code for a number whose lowest set bit is the top bit of the first lane of `word` that has one of these ASCII bytes. */
export const firstOf = (word: string, ...stops: number[]): string =>
  `(${stops.map((stop) => `(${word} ^ ${everyLane(stop)}) - 0x01010101`).join(' | ')}) & ~${word} & ${HIGH_BITS}`;

/** Code for the number of that lane. */
export const laneOf = (found: string): string => `(31 - Math.clz32(${found} & -${found}) >> 3)`;

/** Code for a number with the top bit set in the first lane of `digits` that is above 9. */
const aboveNine = (digits: string): string => `((${digits} + 0x76767676 | ${digits}) & ${HIGH_BITS})`;
/** Code for the number that the four lanes of `digits` spell, each from 0 to 9. */
const valueOf = (digits: string): string => `(Math.imul(Math.imul(${digits}, 2561) >>> 8 & 0xff00ff, 6553601) >>> 16)`;

/**
 * A decimal without an exponent. `point` is the byte of its mark. `isValid` is code that may look at the `byte` after
 * it, at where its digits start, `first`, and at how many `wholes` and `decimals` it has.
 */
export function numberField({ program, values, otherwise }: Field, point: number, isValid: string): string {
  const powers = program.constant(POWERS);
  const load = `word = view.getInt32(at, true) ^ 0x30303030`;
  // No branch depends on the number of digits within a word, which could not be foreseen.
  const digits = `for (; (found = ${aboveNine('word')}) === 0; at = at + 4 | 0, ${load})
      number = number * 10000 + ${valueOf('word')};
    found = Math.clz32(found & -found);
    number = number * ${powers}[24 - found >> 3] + ${valueOf('word << 8 << found')};
    byte = (word << found >>> 24) ^ 48;
    at = at + (24 - found >> 3) | 0;`;
  return `let ${load}, found = 0, byte = 0, number = 0, decimals = 0;
    if ((word & 255) === ${45 ^ 48}) { at = at + 1 | 0; ${load}; }
    const first = at;
    ${digits}
    const wholes = at - first | 0;
    if (byte === ${point}) {
      at = at + 1 | 0; ${load};
      ${digits}
      decimals = at - first - wholes - 1 | 0;
      number /= ${powers}[decimals & 15];
    }
    if (first !== start) number = -number;
    if ((wholes + decimals - 1 >>> 0 < ${EXACT_DIGITS} || (number = +${program.call(numberFromBytes, 'bytes', 'start', 'at', `${point}`)}) === number) && ${isValid})
      ${values}[row] = number;
    else { ${otherwise} }`;
}

/** The hour that the last date was in. */
export class LastHour {
  /**
   * Its bytes 0 to 7 and 6 to 13, as doubles, and its instant. Both arrays have a buffer made for them, or V8 would keep
   * them in its heap, where it cannot count on their addresses.
   */
  readonly doubles = new Float64Array(new ArrayBuffer(8 * 3));
  /** Two words for its offset and the byte after that, their two masks, and the offset's length. */
  readonly words = new Int32Array(new ArrayBuffer(4 * 5));
  readonly #text = Buffer.alloc(32);
  #iso: IsoReader | undefined;

  reset(zone: Zone): void {
    this.#iso = new IsoReader(zone);
    this.doubles.fill(NaN);
  }

  /** For a date at `start` whose seconds end at `end`. The instant is NaN if its minutes and seconds cannot simply be added. */
  learn(start: number, end: number): void {
    const [text, words, doubles] = [this.#text, this.words, this.doubles];
    const length = bytes[end] === 90 ? 1 : bytes[end] === 43 || bytes[end] === 45 ? 6 : 0;
    for (let at = 0; at < 17; at++) text[at] = bytes[start + at];
    for (let at = 0; at < 8; at++) text[19 + at] = bytes[end + at];
    words[2] = length === 6 ? -1 : length === 1 ? 0xffff : 0xff;
    words[3] = length === 6 ? 0xffffff : 0;
    words[0] = view.getInt32(end, true) & words[2];
    words[1] = view.getInt32(end + 4, true) & words[3];
    words[4] = length;
    doubles[0] = view.getFloat64(start, true);
    doubles[1] = view.getFloat64(start + 6, true);
    const first = this.#instantAt(0, length);
    // Close to 1970 a double has digits below a microsecond, and these additions would round otherwise than the slow reader's.
    doubles[2] = this.#instantAt(59, length) - first === 3_599_000 && Math.abs(first) > 2 ** 36 ? first : NaN;
  }

  /** The instant in this hour whose minute and second are both `count`. */
  #instantAt(count: number, offsetLength: number): number {
    this.#text[14] = this.#text[17] = 48 + count / 10;
    this.#text[15] = this.#text[18] = 48 + (count % 10);
    return this.#iso?.date(this.#text, 0, 19 + offsetLength) ?? NaN;
  }
}

/** An ISO date with seconds. Its hour is nearly always as in the row before. `isValid` may look at the `byte` after it. */
export function dateField({ program, values, otherwise }: Field, hour: LastHour, isValid: string): string {
  const [words, doubles] = [program.constant(hour.words), program.constant(hour.doubles)];
  const hasOffset = (word: number): string =>
    `(view.getInt32(at + ${4 * word} | 0, true) & ${words}[${2 + word}]) === ${words}[${word}]`;
  // An XOR with the usual bytes leaves each digit's value in its lane. Adding 0x7a then sets the lane's top bit if that
  // is above 5. `clock` has the two digits of the minute, and the two of the second.
  return `const first = at, tail = view.getInt32(at + 16 | 0, true) ^ 0x2e30303a;
    const clock = view.getUint16(at + 14 | 0, true) ^ 0x3030 | tail >> 8 << 16;
    let date = NaN, byte = 0;
    if (((clock + 0x767a767a | clock) & ${HIGH_BITS} | tail & 255) === 0) {
      const pairs = Math.imul(clock, 2561) >>> 8 & 0xff00ff;
      let millis = 0, micros = 0, digits = view.getInt32(at + 20 | 0, true) ^ 0x30303030, found = ${aboveNine('digits')};
      at = at + 19 | 0;
      if (tail >>> 24 === 0 && (found & 0x80) === 0) {
        if ((found & 0x808080) === 0) at = at + 4 | 0;
        else { at = at + 1 + ${laneOf('found')} | 0; digits &= (found & -found) - 1 >> 7; }
        millis = ${valueOf('digits << 8')};
        if (found === 0)
          for (let place = 100; (byte = bytes[at] - 48) >>> 0 <= 9; place = place / 10 | 0, at = at + 1 | 0)
            micros = micros + byte * place | 0;
      }
      const isKnown = view.getFloat64(first, true) === ${doubles}[0] && view.getFloat64(first + 6 | 0, true) === ${doubles}[1];
      if (!(isKnown && ${hasOffset(0)} && (${words}[4] < 6 || ${hasOffset(1)}))) ${program.constant(hour)}.learn(first, at);
      const seconds = Math.imul(pairs, ${(60 << 16) | 1}) >>> 16;
      date = micros === 0 ? ${doubles}[2] + (seconds * 1000 + millis | 0) : ${doubles}[2] + (seconds - (pairs >> 16)) * 1000 + (((pairs >> 16) * 1000 + millis) * 1000 + micros) / 1000;
      byte = bytes[at = at + ${words}[4] | 0];
    }
    if (date === date && (${isValid})) ${values}[row] = date;
    else { ${otherwise} }`;
}

/** A text that the column has had before, with the byte after it. */
export function textField({ program, values, otherwise }: Field, known: KnownTexts): string {
  const { prefix, openWords, stride, stop } = known;
  const entries = program.constant(known.entries);
  const load = (offset: number): string => `view.getInt32(start + ${offset} | 0, true)`;
  const fixed = Array.from({ length: (prefix + 3) >> 2 }, (_, at) =>
    prefix - 4 * at < 4 ? `${load(4 * at)} & ${~(-1 << (8 * prefix))}` : load(4 * at),
  );
  // `isOpen` is -1 until the stop is found. That takes no branch, as one would be mispredicted.
  const open = Array.from(
    { length: openWords },
    (_, at) => `(word = ${load(prefix + 4 * at)}, found = ${firstOf('word', stop)},
    mask = (found ^ found - 1) & isOpen, bits = bits - Math.clz32(mask) | 0, isOpen = (mask & ~found) >> 31, word & mask)`,
  );
  const keys = [...fixed, ...open].map((_, at) => `key${at}`);
  const hash = keys.reduce((rest, key, at) => `Math.imul(${rest} ^ ${key}, ${MIXERS[at % 3]})`, '0');
  const differences = keys.map((key, at) => `${entries}[entry + ${at + 1}] ^ ${key}`).join(' | ');
  return `let word = 0, found = 0, mask = 0, bits = ${32 * openWords}, isOpen = -1, code = 0;
    const ${[...fixed, ...open].map((js, at) => `${keys[at]} = ${js}`).join(', ')};
    let entry = (${hash} >>> ${32 - TEXT_BITS} << ${Math.log2(stride)}) - ${stride};
    do code = ${entries}[entry = entry + ${stride} & ${known.entries.length - 1}];
    while ((${differences}) !== 0 && code >= 0);
    ${values}[row] = code;
    at = start + ${prefix - 1} + (bits >> 3) | 0;
    if (code < 0) { ${otherwise} }`;
}
