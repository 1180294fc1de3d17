/** For each family, a stream of `length` rows and queries on it whose state matters: windows, runs and held rows. */
import { csvFrom } from '../harness.ts';
import { dice, randomRows } from '../worlds.ts';

function csvStream(length) {
  const die = dice(7);
  const columns = () => ({ site: `s${die.below(6)}`, type: die.pick('ABC'), value: die.below(1000) });
  const [header, ...rows] = csvFrom(randomRows(die, length, true, columns).slice(0, length)).split(/(?<=\n)/);
  return { header, rows, extension: 'csv' };
}

function trigStream(length) {
  const die = dice(7);
  const header =
    '@prefix : <urn:> . @prefix prov: <http://www.w3.org/ns/prov#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n';
  const rows = Array.from({ length }, (_, at) => {
    const time = new Date(1.7e12 + 500 * at).toISOString();
    return `:g${at} { :s${die.below(6)} :value ${die.below(1000)} . }\n:g${at} prov:generatedAtTime "${time}"^^xsd:dateTime .\n`;
  });
  return { header, rows, extension: 'trig' };
}

const ALTERNATIVES = 'FROM s (ALTERNATIVES BY obj)';

export const FAMILIES = {
  trend: {
    streamOf: csvStream,
    queries: [
      `${ALTERNATIVES} TREND SUM(value) PER 5 BY ROLLUP(site) WITHIN 50 EMIT EVERY 20`,
      'TREND value PER 5 BY site WITHIN 30 EMIT EVERY 20 HAVING CONF(slope > 0) > 0.3 RETURN to, cell, count',
      'TREND SUM(value) PER 5 BY CUBE(site, type)',
    ],
  },
  top: {
    streamOf: csvStream,
    queries: [
      `${ALTERNATIVES} TOP 3 BY value PARTITION BY type WITHIN 40 EMIT ON CHANGE`,
      'TOP 2 BY value USING U_TOPK WITHIN 30 EVENTS EMIT EVERY 7 EVENTS',
    ],
  },
  pattern: {
    streamOf: csvStream,
    queries: [
      `${ALTERNATIVES} PATTERN SEQ(A a, B b, ~(C c)) WHERE [site] WITHIN 15 HAVING CONF(*) > 0.1`,
      'PATTERN EXISTS SEQ(A{2} a[]) PARTITION BY site WITHIN 30',
    ],
  },
  rdf: {
    streamOf: trigStream,
    queries: [
      `PREFIX : <urn:> REGISTER ISTREAM :out AS SELECT ?s (SUM(?v) AS ?total) FROM NAMED WINDOW :w ON :in [RANGE PT20S STEP PT5S]
       WHERE { WINDOW :w { ?s :value ?v } } GROUP BY ?s`,
    ],
  },
};

export const answersIn = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
