/** The paper's streams, as the benchmarks need them. */
import { writeFileSync } from 'node:fs';
import type { Quad } from '@rdfjs/types';
import type { Cluster, Query, SelectAnswer, Source } from 'manyworlds';
import { Parser } from 'n3';
import { BASE, NETWORK, type Streams } from '../../coordinator/apps/bench/workloads/copd.ts';
import { temporaryPath } from '../command.ts';

export function quadsOf({ trig }: Streams): Record<string, Quad[]> {
  return Object.fromEntries(Object.entries(trig).map(([iri, text]) => [iri, new Parser().parse(text)]));
}

export function filesOf({ trig }: Streams, label: string): Record<string, string> {
  const paths = Object.keys(trig).map((iri, at) => [iri, temporaryPath(`${label}-${at}.trig`)]);
  for (const [iri, path] of paths) writeFileSync(path, trig[iri]);
  return Object.fromEntries(paths) as Record<string, string>;
}

async function register(cluster: Cluster, text: string): Promise<Query<SelectAnswer>> {
  return (await cluster.query(text, { network: { [`${BASE}copd`]: { text: NETWORK } } })) as Query<never>;
}

export async function answersOf(cluster: Cluster, text: string, source: Source): Promise<SelectAnswer[]> {
  const query = await register(cluster, text);
  void query.consume(source);
  return query.toArray();
}
