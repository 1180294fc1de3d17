/** RDF terms as small numbers, so that a batch holds each string once. */
import type { BaseQuad, Term } from '@rdfjs/types';
import { BlankNode, Literal, NamedNode } from 'n3';
import { ValueError, quoted } from '../../errors.ts';
import { canonicalKey, isBlank, isLiteral, spellKey, spellTripleTerm, taggedKey, typedKey } from '../../terms/keys.ts';

/** A code from 0 up is an index into `keys`. A negative one, c, is the triple term at 3 × ~c in `nested`. */
export type Codebook = {
  readonly keys: readonly string[];
  /** A triple term comes after those inside it. Equal ones may have several codes. */
  readonly nested: Int32Array;
};

/** Of any term but a triple term. */
export function keyOf(term: Term): string {
  if (term instanceof NamedNode || term instanceof BlankNode || term instanceof Literal) return term.id;
  if (term.termType === 'BlankNode') return `_:${term.value}`;
  if (term.termType === 'DefaultGraph') return '';
  if (term.termType === 'NamedNode' && !isLiteral(term.value) && !isBlank(term.value)) return term.value;
  if (term.termType !== 'Literal') throw new ValueError(`${quoted(term.value)} is not a term that data can hold`);
  const { value, language, direction, datatype } = term;
  if (!language) return typedKey(value, datatype.value);
  return taggedKey(value, direction ? `${language}--${direction}` : language);
}

export class Coder {
  readonly keys: string[] = [];
  readonly nested: number[] = [];
  readonly #codes = new Map<string, number>();

  get codebook(): Codebook {
    return { keys: this.keys, nested: Int32Array.from(this.nested) };
  }

  ofKey(key: string): number {
    let code = this.#codes.get(key);
    if (code === undefined) {
      const canonical = canonicalKey(key);
      code = canonical === key ? this.keys.push(key) - 1 : this.ofKey(canonical);
      this.#codes.set(key, code);
    }
    return code;
  }

  of(term: Term): number {
    if (term.termType !== 'Quad') return this.ofKey(keyOf(term));
    return -this.nested.push(this.of(term.subject), this.of(term.predicate), this.of(term.object)) / 3;
  }
}

/** As N-Triples writes the term. */
export function spellCode(codebook: Codebook, code: number): string {
  if (code >= 0) return spellKey(codebook.keys[code]);
  const parts = codebook.nested.subarray(3 * ~code, 3 * ~code + 3);
  return spellTripleTerm(Array.from(parts, (part) => spellCode(codebook, part)));
}

/** In N-Quads. */
export function spellQuads(quads: Iterable<BaseQuad>): string {
  const spell = (term: Term): string =>
    term.termType === 'Quad'
      ? spellTripleTerm([term.subject, term.predicate, term.object].map(spell))
      : keyOf(term) && spellKey(keyOf(term));
  const partsOf = ({ subject, predicate, object, graph }: BaseQuad): Term[] => [subject, predicate, object, graph];
  return Array.from(quads, (quad) => `${partsOf(quad).map(spell).join(' ')} .\n`).join('');
}
