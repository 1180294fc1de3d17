import type { Document, DataDocument } from '../../protocol/documents.ts';
import { errorFrom, UsageError } from '../../protocol/errors.ts';
import type { Query } from '../../protocol/language/sparql/algebra.ts';

/** What a query needs besides its text and its input. The coordinator gathers it, and it goes to every worker as JSON can. */
export interface Resources {
  /** Bayesian networks, by name. */
  readonly networks?: Readonly<Record<string, Document>> | undefined;
  /** Static RDF. */
  readonly data?: readonly DataDocument[] | undefined;
  /** The URLs of modules that add functions and distribution types to RSP-QL*. */
  readonly extensions?: readonly string[] | undefined;
  /** Whether SPARQL's answers are the W3C's JSON. */
  readonly keepsTerms?: boolean | undefined;
  /** An RSP-QL* query that has been parsed already. */
  readonly algebra?: Query | undefined;
}

/** Without what only a thread of the same process may be given. */
export const portable = <R extends Resources>(resources: R): R => ({ ...resources, algebra: undefined });

export const unusableExtension = (url: string, why: string): Error =>
  new UsageError(`Cannot use the extension ${url}: ${why}.`);

/** The module's default export. */
export async function loadExtension<Export extends object>(url: string): Promise<Partial<Export>> {
  const module = (await import(url).catch((error: unknown) =>
    Promise.reject(unusableExtension(url, errorFrom(error).message)),
  )) as { default?: Export };
  return module.default ?? {};
}
