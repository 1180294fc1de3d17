import type { Document } from '../../protocol/documents.ts';
import { ValueError, didYouMean } from '../../protocol/errors.ts';
import { cached } from '../shared/cached.ts';
import { networkFromBif } from './bif.ts';
import { listOf, type Network } from './network.ts';
import { networkFromXdsl } from './xdsl.ts';

/** Reads BIF or XDSL. `name` is for messages. */
export function readNetwork(text: string, name = 'the network'): Network {
  return (/^\s*</.test(text) ? networkFromXdsl : networkFromBif)({ name, text });
}

const read = new WeakMap<Document, Network>();

/** One of the networks that a query was given. */
export function networkNamed(name: string, documents: Readonly<Record<string, Document>> = {}): Network {
  if (!Object.hasOwn(documents, name)) {
    const known = Object.keys(documents);
    const others = known.length > 0 ? `${didYouMean(name, known)}There is ${listOf(known)}. ` : '';
    throw new ValueError(`There is no network ${name}. ${others}Give it with --network ${name}=FILE`);
  }
  const document = documents[name];
  return cached(read, document, () => readNetwork(document.text, document.name));
}
