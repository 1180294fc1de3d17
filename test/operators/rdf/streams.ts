/** Small streams for the tests, and the trials that an RSP-QL* query goes through. */
import { Parser } from 'n3';
import { expect } from 'vitest';
import { PREFIXES } from '../../../coordinator/apps/bench/workloads/copd.ts';
import { parseQuery } from '../../../operators/plan/plan.ts';
import { Assembly } from '../../../protocol/formats/rdf/assembly.ts';
import { QuadCutter } from '../../../protocol/formats/rdf/cutting.ts';
import { Zone } from '../../../protocol/time/zone.ts';
import { NODES, answersOf, fileWith } from '../../harness.ts';
import { answersOnInputWithRestores } from '../../restoring.ts';

export { PREFIXES };

export const timeAt = (seconds) => new Date(1000 * seconds).toISOString().replace('.000', '');
export const dateOf = (graph, seconds) => `${graph} prov:generatedAtTime "${timeAt(seconds)}"^^xsd:dateTime .\n`;
export const element = (graph, seconds, body) => `${graph} { ${body} }\n${dateOf(graph, seconds)}`;
export const trigFile = (text) => fileWith(PREFIXES + text, 'trig');
export const quadsIn = (text) => new Parser().parse(PREFIXES + text);

/** The bindings of a query without a window. */
export async function select(text, data = '', options = {}) {
  const answers = await answersOf(PREFIXES + text, undefined, { data: [{ text: PREFIXES + data }], ...options });
  return answers.map(({ bindings }) => bindings);
}

/** The answers, which must be the same and in the same order however the streams come. `streams` is TriG by IRI, in time order. */
export async function answersInEveryTrial(query, streams, seed = 0, options = {}) {
  const text = PREFIXES + query;
  const batchRows = 1 + (seed % 3);
  const each = (convert) => Object.fromEntries(Object.entries(streams).map(([iri, trig]) => [iri, convert(trig)]));
  const dribbled = (trig) => (PREFIXES + trig).match(/[^]{1,37}/g).values();
  const restored = async () => {
    const assembly = new Assembly(Object.keys(streams));
    Object.values(streams).forEach((trig, stream) => {
      const cutter = new QuadCutter(false, Zone.of(options));
      for (const { content } of [...cutter.cut(quadsIn(trig)), ...cutter.cut()])
        for (const quad of content) assembly.add(quad, stream, 0);
      assembly.settle();
    });
    const data = options.data?.map((document) => ({ name: 'data', ...document }));
    return answersOnInputWithRestores(
      (await parseQuery(text, { data })).plan(undefined, { timezone: options.timezone }),
      assembly.finish(),
      batchRows,
    );
  };
  const answers = await answersOf(text, each(trigFile), options);
  const trials = {
    'from files, on three workers': () => answersOf(text, each(trigFile), { ...options, workers: 3, batchRows }),
    'live text, on two workers': () => answersOf(text, each(dribbled), { ...options, workers: 2 }),
    ...(NODES && {
      'on three nodes': () => answersOf(text, each(trigFile), { ...options, workers: NODES, batchRows }),
    }),
    'live quads': () =>
      answersOf(
        text,
        each((trig) => quadsIn(trig).values()),
        { ...options, batchRows },
      ),
    'restored after every batch': restored,
  };
  for (const [trial, run] of Object.entries(trials))
    expect(await run(), `${query}\n${trial}, seed ${seed}`).toEqual(answers);
  return answers;
}
