/**
 * A term's key is the one string that stands for it: an IRI as it is, `_:label`, `"text"`, `"text"@en--rtl` or
 * `"text"^^iri`, with nothing escaped. These are the ids of N3.js. A triple term has no key, but three parts.
 */
import { XSD, inPaperSpelling } from './vocabulary.ts';

export const isLiteral = (key: string): boolean => key.charCodeAt(0) === 34;
export const isBlank = (key: string): boolean => key.startsWith('_:');

export function typedKey(text: string, datatype: string): string {
  return datatype === `${XSD}string` ? `"${text}"` : `"${text}"^^${datatype}`;
}

/** `tag` is a language, and perhaps `--` and a direction. */
export function taggedKey(text: string, tag: string): string {
  return `"${text}"@${tag.toLowerCase()}`;
}

export function textIn(literal: string): string {
  return literal.slice(1, literal.lastIndexOf('"'));
}

/** Nothing, `@tag` or `^^datatype`. */
function suffixOf(literal: string): string {
  return literal.slice(literal.lastIndexOf('"') + 1);
}

export function canonicalKey(key: string): string {
  if (!key.includes('rspu#')) return key;
  if (!isLiteral(key)) return inPaperSpelling(key);
  return suffixOf(key).startsWith('^^') ? typedKey(textIn(key), inPaperSpelling(suffixOf(key).slice(2))) : key;
}

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** As N-Triples writes the term. */
export function spellKey(key: string): string {
  if (isBlank(key))
    return `_:${key.slice(2).replaceAll(/^-|[^\w-]/g, (character) => escaped(character).replace('\\', '_'))}`;
  if (!isLiteral(key)) return `<${key.replaceAll(/[\p{Cc} <>"{}|^`\\]/gu, escaped)}>`;
  const suffix = suffixOf(key);
  return JSON.stringify(textIn(key)) + (suffix.startsWith('^^') ? `^^${spellKey(suffix.slice(2))}` : suffix);
}

export function spellTripleTerm(parts: readonly string[]): string {
  return `<<( ${parts.join(' ')} )>>`;
}
