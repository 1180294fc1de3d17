import { expect, test } from 'vitest';
import { answersOf } from '../../harness.ts';
import { dice } from '../../worlds.ts';
import { PREFIXES, answersInEveryTrial, element, select, timeAt } from './streams.ts';

/** Each is one triple, with something in it that could pass for the end of a statement or of a graph. */
const TRIPLES = [
  ':s :p "} . { # \\" |}"',
  ":s :p '''a\n} \"\"\" '' .'''",
  ':s :p """{\n\\"""" ',
  ':s :p <http://example.org/a#b.c>',
  ':s.t :p\\#q :o\\.',
  ':s :p 1.5e3',
  ':s :p 1',
  ':s :p "é"@en-GB',
  ':s :p []',
  ':s :p ()',
  ':s # } it\'s "\n :p true',
  ':s :p <<( :a :b "}" )>>',
];
const NAMES = [(at) => `:g${at}`, (at) => `<http://example.org/g${at}>`, (at) => `_:g${at}`, (at) => `:g.${at}`];
const DATES = [
  (name, time) => `${name} prov:generatedAtTime "${time}"^^xsd:dateTime .`,
  (name, time) => `${name} <http://www.w3.org/ns/prov#generatedAtTime>'${time}'.`,
  (name, time) => `{ ${name} prov:generatedAtTime """${time}""" }`,
  (name, time) => `${name} prov:generatedAtTime # when\r\n "${time}"^^<http://www.w3.org/2001/XMLSchema#dateTime>;.`,
];
const BETWEEN = ['\n', ' ', '\r\n# :x { \n', '\n@prefix ex: <urn:ex#> .\n', ' prefix ex: <urn:other#> '];

test('a stream is cut at its elements, however they are spelled', async () => {
  const query = `SELECT (COUNT(*) AS ?triples) FROM NAMED WINDOW :w ON :in [RANGE PT1S] { WINDOW :w { GRAPH ?g { ?s ?p ?o } } }`;
  for (let seed = 0; seed < 10; seed++) {
    const die = dice(seed);
    const counts = [];
    const elements = Array.from({ length: 8 }, (_, at) => {
      const triples = [...new Set([0, 1, 2].map(() => die.pick(TRIPLES)))];
      counts.push(triples.length);
      const name = die.pick(NAMES)(at);
      const graph = `${die.pick(['', 'GRAPH '])}${name}${die.pick(['', '\n'])}{${triples.join(' .\n')}${die.pick(['', '.'])}}`;
      const parts = [graph, die.pick(DATES)(name, timeAt(at))];
      return (die.below(2) ? parts : parts.toReversed()).map((part) => part + die.pick(BETWEEN)).join('');
    });
    const answers = await answersInEveryTrial(query, { 'http://example.org/in': elements.join('') }, seed);
    expect(answers.map(({ bindings }) => bindings.triples)).toEqual(counts);
  }
});

test("a file's bytes are a stream, in any time order", async () => {
  const query = `${PREFIXES} SELECT ?o FROM NAMED WINDOW :w ON :in [RANGE PT1S] { WINDOW :w { :s :p ?o } }`;
  const bytes = Buffer.from(PREFIXES + element(':b', 5, ':s :p 2') + element(':a', 0, ':s :p 1'));
  expect((await answersOf(query, bytes)).map(({ bindings }) => bindings.o)).toEqual([1, 2]);
});

test('the likeliest state is a boolean only for a node that is true or false', async () => {
  const text = Object.entries({ Sex: 'M, F', Pain: 'mild, no', Ill: 'T, F' })
    .map(
      ([node, states]) =>
        `variable ${node} { type discrete [2] { ${states} }; } probability (${node}) { table 0.2, 0.8; }`,
    )
    .join('\n');
  const query =
    'SELECT (rspu:map(:n, :Sex) AS ?sex) (rspu:mle(:n, :Pain, :Pain, "no") AS ?pain) (rspu:map(:n, :Ill) AS ?ill) {}';
  expect(await select(query, '', { network: { ':n': { text } } })).toEqual([{ sex: 'F', pain: 'no', ill: false }]);
});
