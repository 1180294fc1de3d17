import type { Codebook } from '../../protocol/formats/rdf/coding.ts';
import { PairTable } from '../shared/keys/pair-table.ts';
import { Kind, termFromKey, tripleOf, type Term } from './term.ts';

/**
 * Gives each distinct term an id: a negative one for a triple term, and never 0, which stands for unbound.
 * The terms of the query and of static data are lasting. All that come after `seal` go at the next `forget`.
 */
export class TermDictionary {
  #lasting = new Map<string, number>();
  #ids = new Map<string, number>();
  readonly #keys = [''];
  readonly #terms: (Term | undefined)[] = [undefined];
  /** A triple term is a pair of a subject and a predicate, paired with an object. */
  #heads = new PairTable();
  #triples = new PairTable();
  #sealed = { keys: 1, triples: 0 };

  get lastingSize(): number {
    return this.#sealed.keys + this.#sealed.triples;
  }

  get passingSize(): number {
    return this.#keys.length + this.#triples.size - this.lastingSize;
  }

  /** Called once. */
  seal(): void {
    [this.#lasting, this.#ids] = [this.#ids, new Map()];
    this.#sealed = { keys: this.#keys.length, triples: this.#triples.size };
  }

  forget(): void {
    const [heads, triples] = [this.#heads, this.#triples];
    this.#keys.length = this.#terms.length = this.#sealed.keys;
    this.#ids = new Map();
    [this.#heads, this.#triples] = [new PairTable(), new PairTable()];
    for (let index = 0; index < this.#sealed.triples; index++) {
      const head = triples.firstOf(index);
      this.ofTriple(heads.firstOf(head), heads.secondOf(head), triples.secondOf(index));
    }
  }

  ofKey(key: string): number {
    let id = this.#lasting.get(key) ?? this.#ids.get(key);
    if (id === undefined) this.#ids.set(key, (id = this.#add(key, undefined)));
    return id;
  }

  ofTriple(subject: number, predicate: number, object: number): number {
    return ~this.#triples.idOf(this.#heads.idOf(subject, predicate), object);
  }

  of(term: Term | undefined): number {
    if (!term || term.id !== 0) return term?.id ?? 0;
    if (term.kind === Kind.TRIPLE)
      return this.ofTriple(this.of(term.parts[0]), this.of(term.parts[1]), this.of(term.parts[2]));
    const id = this.ofKey(term.key);
    this.#terms[id] ??= term;
    return id;
  }

  /** An id that equal terms do not share, for one that is never matched. That spares working out its text. */
  ofUnmatched(term: Term | undefined): number {
    return term ? term.id || this.#add('', term) : 0;
  }

  /** The ids of a batch's terms. That of code c is at `c + nested.length / 3`. */
  ofCodebook({ keys, nested }: Codebook): Int32Array {
    const zero = nested.length / 3;
    const ids = new Int32Array(zero + keys.length);
    for (let code = 0; code < keys.length; code++) ids[zero + code] = this.ofKey(keys[code]);
    for (let at = 0, place = zero - 1; place >= 0; at += 3, place--) {
      ids[place] = this.ofTriple(ids[zero + nested[at]], ids[zero + nested[at + 1]], ids[zero + nested[at + 2]]);
    }
    return ids;
  }

  /** A triple term's subject (0), predicate (1) or object (2). */
  partOf(id: number, part: number): number {
    if (part === 2) return this.#triples.secondOf(~id);
    const head = this.#triples.firstOf(~id);
    return part === 0 ? this.#heads.firstOf(head) : this.#heads.secondOf(head);
  }

  term(id: number): Term | undefined {
    if (id === 0) return undefined;
    const known = id > 0 ? this.#terms[id] : undefined;
    if (known) return known;
    const term =
      id > 0
        ? termFromKey(this.#keys[id])
        : tripleOf([0, 1, 2].map((part) => this.term(this.partOf(id, part)) as Term));
    term.id = id;
    if (id > 0) this.#terms[id] = term;
    return term;
  }

  #add(key: string, term: Term | undefined): number {
    this.#terms.push(term);
    return this.#keys.push(key) - 1;
  }
}
