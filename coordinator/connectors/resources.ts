/** Reads the networks, static data and extensions that a query's options name. */
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseQuery } from '../../operators/plan/plan.ts';
import type { Statement } from '../../operators/statement.ts';
import type { DataDocument, Document } from '../../protocol/documents.ts';
import { DataError, UsageError } from '../../protocol/errors.ts';
import { isPath, type Content, type ResourceOptions } from '../contract/resource-options.ts';
import { unreadable } from './byte-readers.ts';
import { isGzip } from './byte-sources.ts';
import { entriesOf, split } from './named-files.ts';

async function documentOf(content: Content, fallbackName: string): Promise<Document> {
  if (typeof content === 'object' && 'text' in content) return { name: fallbackName, text: content.text };
  const name = content instanceof URL ? fileURLToPath(content) : content;
  const read = async (): Promise<Buffer> =>
    isGzip(name) ? (await import('node:zlib')).gunzipSync(await readFile(name)) : readFile(name);
  const bytes = await read().catch((error: unknown) => Promise.reject(unreadable(name, error)));
  try {
    const declared = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(bytes.toString('latin1', 0, 100))?.[1];
    return { name, text: new TextDecoder(declared, { fatal: true }).decode(bytes) };
  } catch {
    throw new DataError(`${name} is not UTF-8 text of less than 512 MB.`);
  }
}

async function dataOf(item: NonNullable<ResourceOptions['data']>[number], at: number): Promise<DataDocument> {
  const name = `data[${at}]`;
  if (typeof item === 'string' && item.includes('=') && !existsSync(item)) {
    const [graph, path] = split(item, 'data');
    return { ...(await documentOf(path, name)), graph };
  }
  if (isPath(item)) return documentOf(item, name);
  const text =
    'text' in item ? item.text : (await import('../../protocol/formats/rdf/coding.ts')).spellQuads(item.quads);
  return { name, text, graph: item.graph };
}

/** Reads what the options name, and parses the query. */
export async function prepareQuery(text: string, options: ResourceOptions): Promise<Statement> {
  const { stream, data, network, extension, results } = options;
  const networks: [string, Document][] = [];
  for (const [name, content] of entriesOf(network, 'network')) {
    if (networks.some(([other]) => other === name)) throw new UsageError(`Two networks are called ${name}.`);
    const document = await documentOf(content, `the network ${name}`);
    (await import('../../operators/bayes/networks.ts')).networkNamed(name, { [name]: document });
    networks.push([name, document]);
  }
  const resources = {
    networks: network && Object.fromEntries(networks),
    data: data && (await Promise.all(data.map(dataOf))),
    extensions: extension?.map((path) => (path instanceof URL ? path : pathToFileURL(path)).href),
    keepsTerms: results && results === 'sparql-json',
  };
  const statement = await parseQuery(text, resources);
  const forRdf = { stream: statement.others.length === 0 && stream, data, 'format sparql-json': results };
  const [misplaced] = Object.entries(forRdf).find(([, value]) => value) ?? [];
  if (misplaced && !statement.sparql)
    throw new UsageError(`--${misplaced} is for RSP-QL* and SPARQL queries, and this is not one.`);
  return { ...statement, resources };
}
