/** For each family, a query with windows that slide, and any stretch of an endless stream for it. */

export interface Workload {
  readonly query: string;
  readonly header: string;
  linesOf(this: void, first: number, count: number): string;
  /** One of its rows costs about this many of the others'. */
  readonly weight: number;
}

/** Row `row`'s own random number below `limit`. */
function draw(row: number, salt: number, limit: number): number {
  const mixed = Math.imul(row ^ Math.imul(salt, 0x9e3779b1), 0x85ebca6b);
  const again = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
  return ((again ^ (again >>> 13)) >>> 0) % limit;
}

const stretchOf = (lineOf: (row: number) => string) => (first: number, count: number) =>
  Array.from({ length: count }, (_, row) => lineOf(first + row)).join('');

const CSV = {
  header: 'time,site,kind,type,value,prob\n',
  linesOf: stretchOf(
    (row) =>
      `${row},s${draw(row, 1, 1000)},k${draw(row, 2, 10)},${'ABC'[draw(row, 3, 3)]},${draw(row, 4, 1e6) / 100},0.${10 + draw(row, 5, 90)}\n`,
  ),
  weight: 1,
};

export const WORKLOADS: Record<string, Workload> = {
  trend: {
    ...CSV,
    query: `FROM cube TREND SUM(value) PER 10000 BY ROLLUP(kind, site) WITHIN 400000 EMIT EVERY 200000 ORDER BY slope DESC LIMIT 10`,
  },
  top: { ...CSV, query: 'FROM scores TOP 10 BY value PARTITION BY kind WITHIN 100000 EMIT EVERY 50000' },
  pattern: {
    ...CSV,
    query: 'FROM events PATTERN SEQ(A a, B b, C c) WHERE [site] WITHIN 1000 HAVING CONF(*) > 0.7 RETURN a.site',
  },
  rdf: {
    header: `@prefix : <urn:> . @prefix prov: <http://www.w3.org/ns/prov#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n`,
    linesOf: stretchOf((row) => {
      const time = new Date(1.7e12 + 10 * row).toISOString();
      return `:g${row} { :s${draw(row, 1, 100)} :value ${draw(row, 2, 1e6)} . }\n:g${row} prov:generatedAtTime "${time}"^^xsd:dateTime .\n`;
    }),
    weight: 50,
    query: `PREFIX : <urn:> REGISTER RSTREAM :out AS SELECT ?s (SUM(?v) AS ?total)
      FROM NAMED WINDOW :w ON :in [RANGE PT60S STEP PT30S] WHERE { WINDOW :w { ?s :value ?v } } GROUP BY ?s`,
  },
};
