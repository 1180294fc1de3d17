import { allBut, type ByteText, type Encode } from './byte-text.ts';

const [LINE_FEED, QUOTE, COMMA, COLON] = [10, 34, 44, 58];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];
const UNESCAPED = allBut('"\\');

/** A line for each answer, as `JSON.stringify` would spell it. */
export const jsonEncoder =
  (text: ByteText): Encode =>
  (answer) => {
    add(text, answer);
    text.byte(LINE_FEED);
  };

function add(text: ByteText, value: unknown): void {
  if (typeof value === 'number' && Number.isFinite(value)) text.number(value);
  else if (typeof value === 'string') addString(text, value);
  else if (value === null) text.text('null');
  else if (Array.isArray(value)) addList(text, value);
  else if (typeof value === 'object' && Object.getPrototypeOf(value) === Object.prototype)
    addObject(text, value as Record<string, unknown>);
  else text.text(JSON.stringify(value) ?? 'null');
}

function addString(text: ByteText, value: string): void {
  if (!text.plain(value, UNESCAPED, QUOTE)) text.text(JSON.stringify(value));
}

function addList(text: ByteText, list: readonly unknown[]): void {
  text.byte(OPEN_LIST);
  for (let at = 0; at < list.length; at++) {
    if (at > 0) text.byte(COMMA);
    add(text, list[at]);
  }
  text.byte(CLOSE_LIST);
}

function addObject(text: ByteText, object: Record<string, unknown>): void {
  let mark = OPEN_OBJECT;
  for (const name in object) {
    const value = object[name];
    if (value === undefined) continue;
    text.byte(mark);
    addString(text, name);
    text.byte(COLON);
    add(text, value);
    mark = COMMA;
  }
  if (mark === OPEN_OBJECT) text.byte(mark);
  text.byte(CLOSE_OBJECT);
}
