/** Translates terms, triples and property paths, with their abbreviations spelled out. */
import type * as Tree from '@traqula/rules-sparql-1-2';
import type { Prologue } from '../../terms/iris.ts';
import { taggedKey, typedKey } from '../../terms/keys.ts';
import { HAS_PROBABILITY, REIFIES, inPaperSpelling } from '../../terms/vocabulary.ts';
import {
  callOf,
  joinOf,
  variablesIn,
  variablesOf,
  type Pattern,
  type Slot,
  type Triple,
  type Variable,
} from './algebra.ts';

export class TripleTranslation {
  readonly names: (string | null)[] = [];
  /** In a template blank nodes stay what they are. In a pattern they are variables without a name. */
  protected isTemplate = false;
  readonly #prologue: Prologue;
  readonly #variables = new Map<string, Variable>();

  constructor(prologue: Prologue) {
    this.#prologue = prologue;
  }

  iri(term: Tree.TermIri): string {
    const spelled = 'prefix' in term ? `${term.prefix}:${term.value}` : `<${term.value}>`;
    return inPaperSpelling(this.#prologue.expand(spelled));
  }

  protected unnamed(): Variable {
    return this.names.push(null) - 1;
  }

  protected variable(name: string): Variable {
    const variable = this.#variables.get(name) ?? this.names.push(name.startsWith('_:') ? null : name) - 1;
    this.#variables.set(name, variable);
    return variable;
  }

  protected slot(term: Tree.Term): Slot {
    switch (term.subType) {
      case 'variable':
        return this.variable(term.value);
      case 'namedNode':
        return this.iri(term);
      case 'blankNode':
        return this.isTemplate ? `_:${term.label}` : this.variable(`_:${term.label}`);
      case 'triple':
        return [this.slot(term.subject), this.slot(term.predicate), this.slot(term.object)];
      default: {
        const { value, langOrIri } = term;
        if (typeof langOrIri === 'string') return taggedKey(value, langOrIri);
        return langOrIri ? typedKey(value, this.iri(langOrIri)) : `"${value}"`;
      }
    }
  }

  protected triples(items: Tree.BasicGraphPattern): Pattern[] {
    const patterns: Pattern[] = [];
    for (const item of items) {
      if (item.type === 'triple') this.#triple(item, patterns);
      else this.#node(item, patterns);
    }
    return this.isTemplate ? patterns : this.#withOccurrences(patterns);
  }

  #node(node: Tree.GraphNode, into: Pattern[]): Slot {
    if (node.type === 'term') return this.slot(node);
    const identifier = this.slot(node.identifier);
    if (node.subType === 'reifiedTriple') {
      const [{ subject, predicate, object }] = node.triples;
      const triple = [subject, predicate as Tree.Term, object].map((part) => this.#node(part, into));
      into.push({ type: 'triple', triple: [identifier, REIFIES, triple as unknown as Triple] });
    } else for (const triple of node.triples) this.#triple(triple, into);
    return identifier;
  }

  #triple({ subject, predicate, object, annotations = [] }: Tree.TripleNesting, into: Pattern[]): void {
    const from = this.#node(subject, into);
    if (predicate.type === 'path') {
      into.push(this.#path(from, predicate, this.#node(object, into)));
      return;
    }
    const triple: Triple = [from, this.slot(predicate), this.#node(object, into)];
    into.push({ type: 'triple', triple });
    const reifiers = annotations.map((each) => this.#node('val' in each ? each.val : each, into));
    for (const reifier of new Set(reifiers)) into.push({ type: 'triple', triple: [reifier, REIFIES, triple] });
  }

  #path(subject: Slot, path: Tree.Path, object: Slot): Pattern {
    if (path.type === 'term') return { type: 'triple', triple: [subject, this.iri(path), object] };
    switch (path.subType) {
      case '^':
        return this.#path(object, path.items[0], subject);
      case '|':
        return { type: 'union', patterns: path.items.map((item) => this.#path(subject, item, object)) };
      case '/': {
        const stops = [subject, ...path.items.slice(1).map(() => this.unnamed()), object];
        return joinOf(path.items.map((item, at) => this.#path(stops[at], item, stops[at + 1])));
      }
      case '!': {
        const [excluded] = path.items;
        const items = excluded?.subType === '|' ? excluded.items : excluded ? [excluded] : [];
        const forward = items.filter((item) => item.type === 'term');
        const backward = items.flatMap((item) => (item.type === 'term' ? [] : item.items));
        const patterns = forward.length > 0 || backward.length === 0 ? [this.#anyBut(subject, forward, object)] : [];
        if (backward.length > 0) patterns.push(this.#anyBut(object, backward, subject));
        return { type: 'union', patterns };
      }
      default: {
        const [from, to] = [this.unnamed(), this.unnamed()];
        const step = this.#path(from, path.items[0], to);
        const repeats = path.subType !== '?';
        return { type: 'closure', subject, object, step, from, to, mayStay: mayStay(path), repeats };
      }
    }
  }

  #anyBut(subject: Slot, excluded: readonly Tree.TermIri[], object: Slot): Pattern {
    const predicate = this.unnamed();
    const condition = callOf('notin', predicate, ...excluded.map((iri) => this.iri(iri)));
    return { type: 'filter', pattern: { type: 'triple', triple: [subject, predicate, object] }, condition };
  }

  /** Finds the reifiers that have no name, and are asked for a probability and nothing else. */
  #withOccurrences(patterns: readonly Pattern[]): Pattern[] {
    const result = [...patterns];
    for (const asking of patterns) {
      if (asking.type !== 'triple' || asking.triple[1] !== HAS_PROBABILITY) continue;
      const [reifier, , probability] = asking.triple;
      if (typeof reifier !== 'number' || this.names[reifier] !== null) continue;
      const [other, ...more] = result.filter((each) => each !== asking && variablesOf(each).includes(reifier));
      if (other?.type !== 'triple' || more.length > 0) continue;
      const [, predicate, triple] = other.triple;
      if (predicate !== REIFIES || typeof triple !== 'object' || variablesIn(triple).includes(reifier)) continue;
      result[result.indexOf(other)] = { type: 'occurrence', triple, probability };
      result.splice(result.indexOf(asking), 1);
    }
    return result;
  }
}

/** Whether a path may have no steps. */
function mayStay(path: Tree.Path): boolean {
  if (path.type === 'term' || path.subType === '!') return false;
  if (path.subType === '*' || path.subType === '?') return true;
  return path.subType === '|' ? path.items.some(mayStay) : path.items.every(mayStay);
}
