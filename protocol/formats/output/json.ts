import { allBut, type ByteText, type Encode } from './byte-text.ts';
import type { TemplateFormat, Parts } from './template.ts';
import { Vector } from './vector.ts';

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

/** A list's entry stays a list of its own. */
function partsOf(shape: object): (string | Vector | Parts)[] {
  if (shape instanceof Vector) return [shape];
  if (Array.isArray(shape)) return ['[', partsOf(shape[0] as object) as Parts, ']'];
  const fields = Object.entries(shape).map(([name, field], at) => [
    `${at > 0 ? ',' : ''}${JSON.stringify(name)}:`,
    ...partsOf(field as object),
  ]);
  return ['{', ...fields.flat(), '}'];
}

export const JSON_TEMPLATES: TemplateFormat = {
  formOf(shape) {
    const parts = [...partsOf(shape), '\n'];
    const at = parts.findIndex((part) => Array.isArray(part));
    const [head, entry, tail] = [parts.slice(0, at), parts[at] ?? [], parts.slice(at + 1)] as Parts[];
    return [at < 0 ? tail : [...head, ...tail], [...head, ...entry], [',', ...entry], tail];
  },
  plain: UNESCAPED,
  hasPlainEnds: () => true,
  quote: QUOTE,
  write: add,
};
