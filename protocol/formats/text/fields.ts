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
import { TEXT_BITS, KnownTexts } from './known-texts.ts';
import { bytes } from './window.ts';

export interface Field {
  readonly program: Program;
  /** The name of the column's array. */
  readonly values: string;
  /** Code for a field of any other form. It finds `start` at the field. */
  readonly otherwise: string;
}

const HIGH_BITS = everyLane(0x80);
const ADVANCE = 'byte = bytes[at = at + 1 | 0];';

/** Code for a number whose lowest set bit is the top bit of the first lane of `word` that has one of these ASCII bytes. */
export const firstOf = (word: string, ...stops: number[]): string =>
  `(${stops.map((stop) => `(${word} ^ ${everyLane(stop)}) - 0x01010101`).join(' | ')}) & ~${word} & ${HIGH_BITS}`;

/** Code for the number of that lane. */
export const laneOf = (found: string): string => `(31 - Math.clz32(${found} & -${found}) >> 3)`;

/**
 * A decimal without an exponent. `point` is the byte of its mark. `isValid` is code that may look at the `byte` after
 * it, at where its digits start, `first`, and at how many `wholes` and `decimals` it has.
 */
export function numberField({ program, values, otherwise }: Field, point: number, isValid: string): string {
  const digits = `while (byte - 48 >>> 0 <= 9) { digits = digits * 10 + (byte - 48); ${ADVANCE} }`;
  return `let byte = bytes[at], digits = 0, decimals = 0, number;
    if (byte === 45) ${ADVANCE}
    const first = at;
    ${digits}
    const wholes = at - first | 0;
    if (byte === ${point}) { ${ADVANCE} ${digits} decimals = at - first - wholes - 1 | 0; }
    if (wholes + decimals - 1 >>> 0 < ${EXACT_DIGITS}) {
      number = decimals === 0 ? digits : digits / ${program.constant(POWERS)}[decimals];
      if (first !== start) number = -number;
    } else number = ${program.call(numberFromBytes, 'bytes', 'start', 'at', `${point}`)};
    if (number === number && (${isValid})) ${values}[row] = number;
    else { ${otherwise} }`;
}

/** The hour that the last date was in: the words of its first 14 bytes and of its offset, and its instant. */
export class LastHour {
  /** Four words, then two for the offset and the byte after it, their two masks, and the offset's length. */
  readonly words = new Int32Array(new ArrayBuffer(4 * 9));
  /** Both have a buffer made for them, or V8 would keep them in its heap, where it cannot count on their addresses. */
  readonly instant = new Float64Array(new ArrayBuffer(8));
  readonly #text = Buffer.alloc(32);
  #iso: IsoReader | undefined;

  reset(zone: Zone): void {
    this.#iso = new IsoReader(zone);
    this.words.fill(0);
    this.instant[0] = NaN;
  }

  /** For a date at `start` whose seconds end at `end`. The instant is NaN if its minutes and seconds cannot simply be added. */
  learn(start: number, end: number): void {
    const [text, words] = [this.#text, this.words];
    const length = bytes[end] === 90 ? 1 : bytes[end] === 43 || bytes[end] === 45 ? 6 : 0;
    for (let at = 0; at < 17; at++) text[at] = bytes[start + at];
    for (let at = 0; at < 8; at++) text[19 + at] = bytes[end + at];
    for (let word = 0; word < 4; word++) words[word] = text.readInt32LE(4 * word);
    words[3] &= 0xffff;
    words[6] = [0xff, 0xffff][length] ?? -1;
    words[7] = length === 6 ? 0xffffff : 0;
    words[4] = text.readInt32LE(19) & words[6];
    words[5] = text.readInt32LE(23) & words[7];
    words[8] = length;
    const first = this.#instantAt(0, length);
    // Close to 1970 a double has digits below a microsecond, and these additions would round otherwise than the slow reader's.
    this.instant[0] = this.#instantAt(59, length) - first === 3_599_000 && Math.abs(first) > 2 ** 36 ? first : NaN;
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
  const [words, instant] = [program.constant(hour.words), program.constant(hour.instant)];
  const differences = [0, 1, 2].map((word) => `view.getInt32(first + ${4 * word} | 0, true) ^ ${words}[${word}]`);
  const offset = [0, 1].map(
    (word) => `view.getInt32(at + ${4 * word} | 0, true) & ${words}[${6 + word}] ^ ${words}[${4 + word}]`,
  );
  // An XOR with the usual bytes, such as ":00", leaves each digit's value in its lane. Adding 0x76 then sets the lane's top
  // bit if that is above 9, 0x7a if above 5, and 0x7f if above 0. `others` has that bit for what follows the milliseconds.
  return `const first = at, seconds = view.getInt32(at + 16 | 0, true) ^ 0x30303a;
    const fourth = view.getInt32(at + 12 | 0, true), minutes = fourth >>> 16 ^ 0x3030;
    let date = NaN, byte = 0;
    if (((seconds + 0x767a7f | seconds | minutes + 0x767a | minutes) & 0x808080) === 0) {
      let millis = (seconds >> 8 & 15) * 10000 + (seconds >> 16 & 15) * 1000 | 0, micros = 0;
      at = at + 19 | 0;
      let digits = view.getInt32(at + 1 | 0, true) ^ 0x30303030;
      const others = (digits + 0x76767676 | digits) & ${HIGH_BITS} | ${1 << 31};
      if (seconds >>> 24 === 46 && (others & 0x80) === 0) {
        digits &= (others & -others) - 1 >> 7 & 0xffffff;
        millis = millis + (digits & 15) * 100 + (digits >> 8 & 15) * 10 + (digits >> 16) | 0;
        if (others === ${1 << 31}) at = at + 4 | 0;
        else at = at + 1 + ${laneOf('others')} | 0;
        for (let place = 100; (byte = bytes[at] - 48) >>> 0 <= 9; place = place / 10 | 0, at = at + 1 | 0)
          micros = micros + byte * place | 0;
      }
      if ((${[...differences, `fourth & 0xffff ^ ${words}[3]`, ...offset].join(' | ')}) !== 0) ${program.constant(hour)}.learn(first, at);
      date = ${instant}[0] + ((minutes & 15) * 600000 + (minutes >> 8) * 60000 | 0) + (micros === 0 ? millis : (millis * 1000 + micros) / 1000);
      byte = bytes[at = at + ${words}[8] | 0];
    }
    if (date === date && (${isValid})) ${values}[row] = date;
    else { ${otherwise} }`;
}

const MIXERS = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35].map((mixer) => mixer | 0);

/** A text that the batch has had before, up to the first byte `stop`, where both this code and `otherwise` leave `at`. */
export function textField({ program, values, otherwise }: Field, known: KnownTexts, stop: number): string {
  const { stride } = known;
  const entries = program.constant(known.entries);
  const words = Array.from({ length: known.words }, (_, word) => `word${word}`);
  // `isOpen` is -1 until the stop is found. The words that the sample's texts need take no branch, as it would be mispredicted.
  const take = (
    word: string,
    at: number,
  ): string => `${word} = view.getInt32(first + ${4 * at} | 0, true); found = ${firstOf(word, stop)};
    mask = (found ^ found - 1) & isOpen; ${word} &= mask; lanes = lanes + (mask & 0x01010101) | 0; isOpen = (mask & ~found) >> 31;`;
  const findStop = `${words.map((word, at) => (at < known.usualWords ? take(word, at) : `if (isOpen !== 0) { ${take(word, at)} }`)).join('\n')}
    at = first + (Math.imul(lanes, 0x01010101) >>> 24) - 1 | 0;`;
  const hash = words.reduceRight((rest, word, at) => `Math.imul(${word} ^ ${rest}, ${MIXERS[at % 3]})`, '0');
  const differences = words.map((word, at) => `${entries}[entry | ${at + 1}] ^ ${word}`);
  return `const first = at; let found = 0, mask = 0, lanes = 0, isOpen = -1, code = 0, ${words.map((word) => `${word} = 0`).join(', ')};
    ${findStop}
    let entry = ${hash} >>> ${32 - TEXT_BITS} << ${Math.log2(stride)};
    while ((code = ${entries}[entry]) !== 0 && (${differences.join(' | ')}) !== 0)
      entry = entry + ${stride} & ${known.entries.length - 1};
    if (code !== 0) ${values}[row] = code - 1;
    else {
      const likelyStop = at;
      ${otherwise}
      if (at === likelyStop) ${program.constant(known)}.add(entry, ${values}[row], first, at);
    }`;
}
