/** Users' own functions and distribution types. They come as modules, since every worker has to load them. */
import { ValueError, errorFrom } from '../../protocol/errors.ts';
import { inPaperSpelling } from '../../protocol/terms/vocabulary.ts';
import { loadExtension, unusableExtension } from '../scan/resources.ts';
import { BUILT_IN, type DistributionType } from './distributions.ts';
import { plain, type Definition } from './functions/definition.ts';
import { valueOf } from './results.ts';
import { booleanOf, doubleOf, stringOf, type Term } from './term.ts';

/** The default export of an extension. */
export interface Extension {
  /** By IRI. Arguments come as answers show them. Returning nothing, or throwing, is an expression error. */
  readonly functions?: Readonly<Record<string, (...values: never[]) => number | boolean | string | null | undefined>>;
  /** By the name that their literals use. */
  readonly distributions?: Readonly<Record<string, DistributionType>>;
}

export type Extensions = Awaited<ReturnType<typeof loadExtensions>>;

function definitionOf(implementation: (...values: never[]) => unknown): Definition {
  const call = (terms: readonly Term[]): Term | undefined => {
    let result;
    try {
      result = implementation(...(terms.map(valueOf) as never[]));
    } catch (error) {
      throw new ValueError(errorFrom(error).message);
    }
    if (result === undefined || result === null) return undefined;
    if (typeof result === 'number') return doubleOf(result);
    if (typeof result === 'boolean') return booleanOf(result);
    if (typeof result === 'string') return stringOf(result);
    throw new ValueError('The function must return a number, a boolean or a string, and at once');
  };
  return plain(0, call, Infinity);
}

export async function loadExtensions(urls: readonly string[] = []) {
  const loaded = { functions: new Map<string, Definition>(), distributions: new Map<string, DistributionType>() };
  for (const url of urls) {
    const refuse = (why: string): never => {
      throw unusableExtension(url, why);
    };
    const { functions, distributions, verbs } = await loadExtension<Extension & { verbs: unknown }>(url);
    if (!functions && !distributions && !verbs) refuse('its default export has neither functions nor distributions');
    for (const [iri, implementation] of Object.entries(functions ?? {})) {
      if (!iri.includes(':') || typeof implementation !== 'function') refuse(`${iri} must be an IRI, with a function`);
      loaded.functions.set(inPaperSpelling(iri), definitionOf(implementation));
    }
    for (const [name, type] of Object.entries(distributions ?? {})) {
      if (BUILT_IN.has(name) || typeof type?.cdf !== 'function') refuse(`${name} must be a new name, with a cdf`);
      loaded.distributions.set(name, type);
    }
  }
  return loaded;
}
