import { Parser } from 'n3';

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;

/** Without a base, a relative IRI stays as it is. The work is N3.js's, so that queries and data agree. */
export function resolveIri(iri: string, base: string | undefined): string {
  if (base === undefined || HAS_SCHEME.test(iri)) return iri;
  try {
    return new Parser({ baseIRI: base }).parse(`<${iri}> a 1 .`)[0].subject.value;
  } catch {
    return iri;
  }
}

/** A base and prefixes, as they stand at some point of a query or a stream. */
export class Prologue {
  base: string | undefined;
  readonly prefixes: Map<string, string>;
  #text: string | undefined;

  constructor(base?: string, prefixes: Readonly<Record<string, string>> = {}) {
    this.base = base;
    this.prefixes = new Map(Object.entries(prefixes));
  }

  /** In TriG, on one line. It stays the same string until something changes. */
  get text(): string {
    const base = this.base === undefined ? '' : `BASE <${this.base}> `;
    return (this.#text ??= [...this.prefixes].map(([prefix, iri]) => `PREFIX ${prefix}: <${iri}> `).join('') + base);
  }

  /** Without a prefix, it sets the base. */
  declare(prefix: string | undefined, iri: string): void {
    const resolved = resolveIri(iri, this.base);
    if (resolved === (prefix === undefined ? this.base : this.prefixes.get(prefix))) return;
    if (prefix === undefined) this.base = resolved;
    else this.prefixes.set(prefix, resolved);
    this.#text = undefined;
  }

  /** The IRI that `<iri>` or `prefix:name` stands for. Anything else stays as it is. */
  expand(spelled: string): string {
    if (spelled.startsWith('<')) return resolveIri(spelled.slice(1, -1), this.base);
    const colon = spelled.indexOf(':');
    const namespace = colon < 0 ? undefined : this.prefixes.get(spelled.slice(0, colon));
    if (namespace === undefined) return spelled;
    const name = spelled.slice(colon + 1);
    return namespace + (name.includes('\\') ? name.replaceAll(/\\(.)/g, '$1') : name);
  }
}

type Declared = { readonly base?: string | undefined; readonly prefixes: Readonly<Record<string, string>> };

/** An option may name a stream, a graph or a network as the query does: relative to its base, or with a prefix. */
export function iriMeantBy(name: string, { base, prefixes }: Declared): string {
  const isBare = name.includes('://') && !name.startsWith('<');
  return resolveIri(isBare ? name : new Prologue(base, prefixes).expand(name), base);
}
