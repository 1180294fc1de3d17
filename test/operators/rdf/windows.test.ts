/** Continuous queries against their definition: Oxigraph answers plain SPARQL on each window's contents, listed by hand. */
import { Store } from 'oxigraph';
import { expect, test } from 'vitest';
import { seededRandom } from '../../../operators/shared/probability/random.ts';
import { PREFIXES, answersInEveryTrial, dateOf, timeAt } from './streams.ts';

const STATIC = ':a :likes :b . :b :likes :c . :c :name "C" . :a :name "A" .';

const PATTERNS = [
  'SELECT * { <w0> { ?s :p ?o } <w1> { ?o :q ?v } }',
  'SELECT ?s ?v { <w0> { ?s :p ?o OPTIONAL { ?o :q ?v FILTER(?v > 1) } } }',
  'SELECT ?s (COUNT(*) AS ?n) (SUM(?v) AS ?sum) { { <w0> { ?s :q ?v } } UNION { <w1> { ?s :q ?v } } } GROUP BY ?s',
  'SELECT (COUNT(*) AS ?n) { <w1> { ?s ?p ?o } }',
  'SELECT ?s ?name { <w0> { ?s :p ?o } ?o :likes* ?friend . ?friend :name ?name }',
  'SELECT DISTINCT ?s { <w0> { ?s :p+ ?o } MINUS { <w1> { ?s :q 2 } } }',
  'SELECT * { <w0> { ?s :q ?v } FILTER NOT EXISTS { <w1> { ?s :q ?other FILTER(?other > ?v) } } }',
  'SELECT * { <w1> { ?s :q ?v } { SELECT (MAX(?x) AS ?v) { <w0> { [] :q ?x } } } }',
  'SELECT ?twice ?name { <w0> { ?s :q ?v } BIND(2 * ?v AS ?twice) OPTIONAL { ?s :name ?name } }',
];

function randomCase(seed) {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const triple = () =>
    random() < 0.5 ? `:${pick('abc')} :p :${pick('abc')} .` : `:${pick('abc')} :q ${pick('123')} .`;
  const streams = [0, 1].map(() => {
    let time = pick([-7, 0, 3]);
    return Array.from({ length: 7 }, () => ({
      time: (time += pick([0, 0.5, 1, 1, 2, 9])),
      body: `${triple()} ${triple()}`,
    }));
  });
  const windows = [0, 1].map((at) => ({
    stream: seed % 4 === 0 ? 0 : at,
    range: pick([1, 2, 5]),
    step: pick([1, 2, 3]),
  }));
  return {
    streams: streams.slice(0, windows[1].stream + 1),
    windows,
    every: pick([1, 2]),
    reports: pick(['RSTREAM', 'ISTREAM', 'DSTREAM']),
  };
}

function expectedOf(pattern, { streams, windows, every, reports }) {
  const times = streams.flat().map(({ time }) => time);
  const after = (time) => every * (Math.floor(time / every) + 1);
  const without = (rows, others) =>
    others.reduce((left, row) => (left.includes(row) ? left.toSpliced(left.indexOf(row), 1) : left), rows);
  const answers = [];
  for (let now = after(Math.min(...times)), before = []; now <= after(Math.max(...times)); now += every) {
    const graphs = windows.map(({ stream, range, step }, at) => {
      const end = step * Math.floor(now / step);
      return `:w${at} { ${streams[stream]
        .filter(({ time }) => time >= end - range && time < end)
        .map(({ body }) => body)
        .join(' ')} }`;
    });
    const store = new Store();
    store.load(PREFIXES + STATIC + graphs.join('\n'), { format: 'application/trig' });
    const rows = store
      .query(PREFIXES + pattern.replaceAll(/<(w\d)>/g, 'GRAPH :$1'))
      .map((row) => spell([...row].map(([name, { value }]) => [name, value])));
    const reported = { RSTREAM: rows, ISTREAM: without(rows, before), DSTREAM: without(before, rows) }[reports];
    answers.push(...reported.map((row) => `${timeAt(now)} ${row}`));
    before = rows;
  }
  return answers.map(String).toSorted();
}

const spell = (entries) =>
  entries
    .map((entry) => entry.join('='))
    .toSorted()
    .join(' ');

test.each(PATTERNS)('%s', async (pattern) => {
  let count = 0;
  for (let seed = 5 * PATTERNS.indexOf(pattern), last = seed + 5; seed < last; seed++) {
    const random = randomCase(seed);
    const clauses = random.windows.map(
      ({ stream, range, step }, at) => `FROM NAMED WINDOW :w${at} ON :s${stream} [RANGE PT${range}S STEP PT${step}S]`,
    );
    const body = pattern.replace('{', `${clauses.join(' ')} {`).replaceAll(/<(w\d)>/g, 'WINDOW :$1');
    const streams = random.streams.map((elements, stream) => {
      const parts = elements.map(({ time, body: triples }, at) => [
        `:g${at} { ${triples} }\n`,
        dateOf(`:g${at}`, time),
      ]);
      return [
        `http://example.org/s${stream}`,
        parts.flatMap((pair, at) => ((at + seed) % 3 ? pair : pair.toReversed())).join(''),
      ];
    });
    const text = `REGISTER ${random.reports} :out COMPUTED EVERY PT${random.every}S AS ${body}`;
    const answers = await answersInEveryTrial(text, Object.fromEntries(streams), seed, {
      data: [{ text: PREFIXES + STATIC }],
    });
    expect(answers.map(({ time, bindings }) => `${time} ${spell(Object.entries(bindings))}`).toSorted(), text).toEqual(
      expectedOf(pattern, random),
    );
    count += answers.length;
  }
  expect(count).toBeGreaterThan(0);
});
