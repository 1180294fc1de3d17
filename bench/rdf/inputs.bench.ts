/** The same streams by each way in, and queries of other shapes than the paper's, on two workers. */
import assert from 'node:assert/strict';
import { createReadStream, writeFileSync } from 'node:fs';
import { Cluster } from 'manyworlds';
import { Writer } from 'n3';
import { PREFIXES, drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { queryFor } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { temporaryPath } from '../command.ts';
import { figure, printTable, race, scaled } from '../measure.ts';
import { answersOf, filesOf, quadsOf } from './copd.ts';

const [RATE, SECONDS] = [scaled(500), 20];
const streams = drive({ rate: RATE, seconds: SECONDS, noise: 0.05 });
const [trig, quads] = [filesOf(streams, 'trig'), quadsOf(streams)];
const each = <From, To>(all: Record<string, From>, convert: (one: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(all).map(([iri, one]) => [iri, convert(one)]));
const nquads = filesOf(
  { ...streams, trig: each(quads, (stream) => new Writer({ format: 'N-Quads' }).quadsToString(stream)) },
  'nquads',
);

const wards = temporaryPath('wards.ttl');
writeFileSync(
  wards,
  PREFIXES + streams.truths.map((_, person) => `:person${person} :ward :ward${person % 50} .\n`).join(''),
);
const BY_WARD = `${PREFIXES} SELECT ?ward (AVG(?rate) AS ?mean) FROM NAMED WINDOW :w ON :hr [RANGE PT10S STEP PT1S]
  WHERE { WINDOW :w { ?e sosa:featureOfInterest ?person ; sosa:hasSimpleResult ?rate } ?person :ward ?ward } GROUP BY ?ward`;

const cluster = await Cluster.start({ workers: 2 });
const option5 = (source: () => object) => async () =>
  assert.equal((await answersOf(cluster, queryFor('option5'), source())).length, RATE * SECONDS);
const times = await race({
  'Option 5, RDF/JS quads': option5(() => quads),
  'Option 5, TriG files': option5(() => trig),
  'Option 5, live TriG': option5(() => each(trig, (path) => createReadStream(path))),
  'Option 5, N-Quads files': option5(() => nquads),
  'A sliding average by a static join, one TriG file': async () => {
    const query = await cluster.query(BY_WARD, { data: [wards] });
    void query.consume(Object.values(trig)[0]);
    assert.ok((await query.toArray()).length >= SECONDS);
  },
});
await cluster.close();

printTable(
  `${figure(7 * RATE * SECONDS)} quads a stream`,
  ['Query and input', 'ms', 'Quads a second'],
  Object.entries(times).map(([name, time]) => [
    name,
    figure(time),
    figure(((name.startsWith('Option') ? 21 : 7) * RATE * SECONDS * 1000) / time),
  ]),
);
