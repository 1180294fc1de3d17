/** A sliding average in RSP-QL* through each way in that RDF has, beside N3.js only parsing the text. */
import { once } from 'node:events';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { Parser, StreamParser } from 'n3';
import { scaled } from '../measure.ts';
import { timeCorners, type Contest } from './corner.ts';
import { made } from './inputs.ts';
import { bodiesOf, byCommand, byLibrary, byServer, spawned } from './ways.ts';

const QUADS_AN_ELEMENT = 4;
const QUERY = `PREFIX : <urn:> SELECT ?site (AVG(?value) AS ?mean) FROM NAMED WINDOW :w ON :in [RANGE PT10S STEP PT5S]
  WHERE { WINDOW :w { ?event :site ?site ; :value ?value } } GROUP BY ?site`;
const PREFIXES =
  '@prefix : <urn:> . @prefix prov: <http://www.w3.org/ns/prov#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n';

const element = (at: number): string =>
  `:g${at} { :e${at} a :Reading ; :site :site${(at * 7) % 100} ; :value ${(at * 7919) % 1000} . } ` +
  `:g${at} prov:generatedAtTime "${new Date(1.7e12 + at).toISOString()}"^^xsd:dateTime .\n`;

const WAYS: Record<string, (path: string) => Contest['ours']> = {
  quads(path) {
    const quads = new Parser().parse(readFileSync(path, 'utf8'));
    return () => byLibrary(QUERY, quads);
  },
  TriG: (path) => () => byLibrary(QUERY, path),
  command: (path) => () => byCommand(QUERY, path, false),
  pipe: (path) => () => byCommand(QUERY, path, true),
  HTTP(path) {
    const bodies = bodiesOf(readFileSync(path));
    return () => byServer(QUERY, encodeURIComponent('urn:in'), bodies);
  },
};

const corners = Object.entries({ small: 1000, large: scaled(1_000_000) }).flatMap(([size, rows]) =>
  Object.entries(WAYS).map(([name, way]) => ({
    name: `${size} RDF, ${name}`,
    rows,
    only: 'reads' as const,
    family: size,
    async prepare(): Promise<Contest> {
      const text = (): string => Array.from({ length: rows / QUADS_AN_ELEMENT }, (_, at) => element(at)).join('');
      const path = await made(`${element(0)} ${rows}`, 'trig', (part) => writeFileSync(part, PREFIXES + text()));
      const theirs = () => once(createReadStream(path).pipe(new StreamParser()).resume(), 'end').then(() => undefined);
      const program = `require('fs').createReadStream(process.argv[1]).pipe(new (require('n3').StreamParser)()).resume()`;
      const isProcess = name === 'command' || name === 'pipe';
      return { ours: way(path), theirs: isProcess ? () => spawned(['-e', program, path]) : theirs };
    },
  })),
);
await timeCorners('RDF by interface, in quads, beside N3.js', corners);
