/**
 * Runs the W3C's query evaluation tests: `tsx test/operators/rdf/w3c.ts FOLDER [PART_OF_A_NAME]`, where FOLDER has
 * the tests and an index.json of them. Oxigraph only turns the files that are RDF/XML into N-Triples.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DOMParser } from 'linkedom';
import { Cluster } from 'manyworlds';
import { Parser } from 'n3';
import { Store, defaultGraph } from 'oxigraph';

const [folder, only] = process.argv.slice(2);
const LEAST_SHARE = 0.97;
const XSD = 'http://www.w3.org/2001/XMLSchema#';
const RESULT_SET = 'http://www.w3.org/2001/sw/DataAccess/tests/result-set#';

const iriOf = (path) => `http://tests.example/${path}`;
const read = (path) => readFileSync(join(folder, path), 'utf8');

function turtleOf(path) {
  if (!path.endsWith('.rdf')) return `BASE <${iriOf(path)}> ${read(path)}`;
  const store = new Store();
  store.load(read(path), { format: 'application/rdf+xml', base_iri: iriOf(path) });
  return store.dump({ format: 'application/n-triples', from_graph_name: defaultGraph() });
}

// A term is a list of strings, among which blank nodes start with "_:". A row is an object of terms.

/** Numbers of one datatype are compared by value, since the tests do not agree on how a computed one is spelled. */
function literal(text, datatype = `${XSD}string`, language = '', direction = '') {
  if (language) return [`"${text}"@${language.toLowerCase()}--${direction ?? ''}`];
  const isNumber = /#(integer|decimal|float|double)$/.test(datatype) && text !== '' && Number.isFinite(+text);
  return [`"${isNumber ? (+text).toPrecision(15) : text}"^^${datatype}`];
}

const tripleTerm = ({ subject, predicate, object }, convert) => [
  '(',
  ...[subject, predicate, object].flatMap(convert),
  ')',
];
const mapRow = (entries, convert) => Object.fromEntries(entries.map(([name, term]) => [name, convert(term)]));

function fromRdf(term) {
  if (term.termType === 'Quad') return tripleTerm(term, fromRdf);
  if (term.termType === 'Literal') return literal(term.value, term.datatype.value, term.language, term.direction);
  return [term.termType === 'BlankNode' ? `_:${term.value}` : `<${term.value}>`];
}

function fromJson(term) {
  if (term.type === 'triple') return tripleTerm(term.value, fromJson);
  if (term.type.endsWith('literal')) return literal(term.value, term.datatype, term['xml:lang'], term['its:dir']);
  return [term.type === 'bnode' ? `_:${term.value}` : `<${term.value}>`];
}

function fromXml({ firstElementChild: node }) {
  const [subject, predicate, object] = node.children;
  if (node.tagName === 'triple') return tripleTerm({ subject, predicate, object }, fromXml);
  const attributes = Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value]));
  return fromJson({ type: node.tagName, value: node.textContent, ...attributes });
}

const rowsOfJson = ({ boolean, results }) =>
  boolean ?? results.bindings.map((row) => mapRow(Object.entries(row), fromJson));

function rowsOfXml(text) {
  const document = new DOMParser().parseFromString(text, 'text/xml');
  if (document.querySelector('boolean')) return document.querySelector('boolean').textContent.trim() === 'true';
  return [...document.querySelectorAll('result')].map((result) =>
    mapRow(
      [...result.children].map((binding) => [binding.getAttribute('name'), binding]),
      fromXml,
    ),
  );
}

function rowsOfTsv(text) {
  const [names, ...lines] = text
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => line.split('\t'));
  return lines.map((cells) =>
    mapRow(
      cells.map((cell, at) => [names[at].slice(1), cell]).filter(([, cell]) => cell),
      (cell) => fromRdf(new Parser({ blankNodePrefix: '' }).parse(`<a:> <a:> ${cell} .`)[0].object),
    ),
  );
}

function rowsOfGraph(text) {
  const triples = new Parser().parse(text).map((quad) => fromRdf(quad));
  return [...new Map(triples.map((triple) => [triple.join(), { triple }])).values()];
}

function rowsOfResultSet(text) {
  const quads = new Parser().parse(text);
  const objects = (name, subject) =>
    quads
      .filter((quad) => quad.predicate.value === RESULT_SET + name && (!subject || quad.subject.equals(subject)))
      .map(({ object }) => object);
  if (objects('boolean').length > 0) return objects('boolean')[0].value === 'true';
  const indexOf = (solution) => Number(objects('index', solution)[0]?.value ?? 0);
  return objects('solution')
    .toSorted((a, b) => indexOf(a) - indexOf(b))
    .map((solution) =>
      mapRow(
        objects('binding', solution).map((each) => [objects('variable', each)[0].value, objects('value', each)[0]]),
        fromRdf,
      ),
    );
}

function expectedOf(path, isGraph) {
  if (path.endsWith('.srx')) return rowsOfXml(read(path));
  if (path.endsWith('.srj')) return rowsOfJson(JSON.parse(read(path)));
  if (path.endsWith('.tsv')) return rowsOfTsv(read(path));
  return (isGraph ? rowsOfGraph : rowsOfResultSet)(turtleOf(path));
}

const flat = (row) =>
  Object.keys(row)
    .toSorted()
    .flatMap((name) => [name, ...row[name]]);

/** Whether the rows are the same but for the labels of blank nodes, and unless `isOrdered`, for their order. */
function areAlike([row, ...rest], others, isOrdered, labels = new Map()) {
  if (!row) return others.length === 0;
  const tried = new Set();
  return others.slice(0, isOrdered ? 1 : undefined).some((other, at) => {
    if (tried.has(other.join()) || !tried.add(other.join())) return false;
    const more = new Map(labels);
    const pair = (a, b) => (more.get(a) ?? more.set(a, b).get(a)) === b;
    const fits = (a, b) => (a.startsWith('_:') && b.startsWith('_:') ? pair(`<${a}`, b) && pair(`>${b}`, a) : a === b);
    return (
      row.length === other.length &&
      row.every((part, place) => fits(part, other[place])) &&
      areAlike(rest, others.toSpliced(at, 1), isOrdered, more)
    );
  });
}

async function faultOf(cluster, test) {
  const text = read(test.query);
  const code = text.replaceAll(/(^|\s)#.*/g, '');
  const isGraph = /\bconstruct\s*(\{|where|from)/i.test(code);
  const fetched = [...code.matchAll(/\bfrom\s+(?:named\s+)?<(.*?)>/gi)].map(([, name]) => join(test.query, '..', name));
  const data = [
    ...test.data.map((path) => ({ text: turtleOf(path) })),
    ...[...new Set([...test.graphData, ...fetched])].map((path) => ({ text: turtleOf(path), graph: iriOf(path) })),
  ];
  const query = await cluster.query(`BASE <${iriOf(test.query)}>\n${text}`, {
    data,
    results: isGraph ? undefined : 'sparql-json',
  });
  void query.consume();
  const [answer] = await query.toArray();
  const [actual, expected] = [
    isGraph ? rowsOfGraph(answer?.trig ?? '') : rowsOfJson(answer),
    expectedOf(test.result, isGraph),
  ];
  // REDUCED may keep any number of repeats.
  const rowsOf = (rows) =>
    /\breduced\b/i.test(code)
      ? [...new Map(rows.map((row) => [flat(row).join(), flat(row)])).values()]
      : rows.map(flat);
  const isOrdered = !isGraph && /\border\s+by\b[^}]*$/i.test(code);
  const isRight =
    typeof expected === 'boolean' ? actual === expected : areAlike(rowsOf(actual), rowsOf(expected), isOrdered);
  const show = (rows) =>
    Array.isArray(rows) ? rows.map((row) => `    ${flat(row).join(' ').replaceAll(XSD, '')}`).join('\n') : rows;
  return isRight
    ? undefined
    : `a different answer${only ? `\n  got\n${show(actual)}\n  expected\n${show(expected)}` : ''}`;
}

const tests = JSON.parse(read('index.json')).filter(({ query }) => query.includes(only ?? ''));
const cluster = await Cluster.start({ workers: 0 });
let passed = 0;
for (const test of tests) {
  const fault = await faultOf(cluster, test).catch((error) => `refused: ${error.message.split('\n')[0]}`);
  if (fault) console.log(`${test.query} (${test.id.split('#').at(-1)}): ${fault}`);
  else passed++;
}
await cluster.close();
console.log(`${passed} of ${tests.length} W3C tests pass.`);
process.exitCode = tests.length > 0 && passed >= LEAST_SHARE * tests.length ? 0 : 1;
