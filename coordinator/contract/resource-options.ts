import type { Quad } from '@rdfjs/types';

export type Path = string | URL;

export const isPath = (value: unknown): value is Path => typeof value === 'string' || value instanceof URL;

/** By name, or as the command line has them: `NAME=FILE`. */
export type Named<Value> = Readonly<Record<string, Value>> | readonly string[];

/** A file, or what it would hold. */
export type Content = Path | { readonly text: string };

export interface ResourceOptions {
  /** The files of an RSP-QL* query's streams. `consume` takes other sources too. */
  readonly stream?: Named<Path | readonly Path[]> | undefined;
  /** Static RDF. With `IRI=FILE`, or with `graph`, its triples are the named graph of that IRI. */
  readonly data?:
    | readonly (
        Path | (({ readonly text: string } | { readonly quads: Iterable<Quad> }) & { readonly graph?: string })
      )[]
    | undefined;
  /** Bayesian networks, in BIF or XDSL. */
  readonly network?: Named<Content> | undefined;
  /** Modules whose default export is an `Extension`. They are code, and every worker runs them. */
  readonly extension?: readonly Path[] | undefined;
  /** `'sparql-json'` makes each evaluation one answer in the W3C's format, with its terms in full. */
  readonly results?: 'values' | 'sparql-json' | undefined;
}
