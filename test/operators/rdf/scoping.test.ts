/** Where RSP-QL* sees more than SPARQL does, as its authors' queries need. */
import { expect, test } from 'vitest';
import { answersOf } from '../../harness.ts';
import { PREFIXES, answersInEveryTrial, element, select, trigFile } from './streams.ts';

const WINDOWS = 'FROM NAMED WINDOW :w ON :s [RANGE PT1S] FROM NAMED WINDOW :long ON :s [RANGE PT9S STEP PT1S]';
const RATES = element(':g', 0, ':a :rate 120, 90 . :b :rate 80 . :c :rate 70');
const data = [{ text: `${PREFIXES} :a :limit 100 . :b :limit 75, 76 . :c :limit 100 .` }];

async function solutionsOf(query, trig = RATES) {
  const answers = await answersInEveryTrial(query.replace('{', `${WINDOWS} {`), { 'http://example.org/s': trig }, 0, {
    data,
  });
  return answers
    .map(({ bindings }) => Object.values(bindings).join(' ').replaceAll('http://example.org/', ''))
    .toSorted();
}

test.each([
  ['WINDOW :w { ?who :rate ?r FILTER(?r > ?max) }', ['a 120', 'b 80', 'b 80']],
  ['WINDOW :w { GRAPH ?g { ?who :rate ?r FILTER(?r > ?max) } }', ['a 120', 'b 80', 'b 80']],
  ['WINDOW :w { ?who :rate ?rate BIND(?rate - ?max AS ?r) }', ['a -10', 'a 20', 'b 4', 'b 5', 'c -30']],
  ['{ WINDOW :w { ?who :rate ?r FILTER(?r > ?max) } } UNION { ?who :limit 75 }', ['a 120', 'b', 'b', 'b 80', 'b 80']],
  ['OPTIONAL { WINDOW :w { ?who :rate ?r FILTER(?r > ?max) } }', ['a 120', 'b 80', 'b 80', 'c']],
  ['WINDOW :w { ?who :rate ?r FILTER NOT EXISTS { ?who :rate ?any FILTER(?any > ?max) } }', ['c 70']],
  ['WINDOW :w { ?who :rate ?r } MINUS { WINDOW :w { ?who :rate ?r FILTER(?r > ?max) } }', ['a 90', 'c 70']],
  ['{ ?who :limit ?r FILTER(?r = ?max) }', []],
])('after ?who :limit ?max, %s', async (pattern, expected) => {
  expect(await solutionsOf(`SELECT ?who ?r { ?who :limit ?max . ${pattern} }`)).toEqual(expected);
});

test('a filter that reads an outer variable, and always holds, changes nothing', async () => {
  const query = (filter) =>
    `SELECT ?who ?r { ?who :limit ?max . :a :limit ?top . WINDOW :w { ?who :rate ?r OPTIONAL { ?who :own ?max } ${filter} } }`;
  const trig = element(':g', 0, ':a :rate 120 ; :own 1 . :c :rate 70');
  for (const filter of ['', 'FILTER(?top > 0)']) expect(await solutionsOf(query(filter), trig)).toEqual(['c 70']);
});

test('HAVING sees what SELECT has named', async () => {
  const query = 'SELECT ?who (AVG(?r) AS ?mean) { WINDOW :w { ?who :rate ?r } } GROUP BY ?who HAVING(?mean > 75)';
  expect(await solutionsOf(query)).toEqual(['a 105', 'b 80']);
});

test('a variable ranges over the windows', async () => {
  const trig = element(':g', 0, ':a :rate 1') + element(':h', 1, ':a :rate 2');
  const query = 'SELECT ?in ?r { WINDOW ?in { :a :rate ?r } }';
  expect(await solutionsOf(query, trig)).toEqual(['long 1', 'long 1', 'long 2', 'w 1', 'w 2']);
  expect(await solutionsOf(query.replace('?r }', '?r FILTER(?in = :w) }'), trig)).toEqual(['w 1', 'w 2']);
});

test.each([
  ['SELECT ?who { WINDOW :w { ?who :rate ?r FILTER(?r > ?max) } ?who :limit ?max }', ['?max']],
  ['SELECT (MAX(?r) AS ?most) { WINDOW :w { ?who :rate ?r } } HAVING(?mots > 0)', ['?mots']],
  ['SELECT ?hwo { WINDOW :w { ?who :rate ?r } } ORDER BY ?rr', ['?hwo', '?rr']],
  ['CONSTRUCT { ?who :high ?x } WHERE { WINDOW :w { ?who :rate ?r } }', ['?x']],
  [
    'SELECT ?who { ?who :limit ?max WINDOW :w { ?who :rate ?r FILTER EXISTS { ?who :rate ?q FILTER(?q > ?r + ?max) } } }',
    [],
  ],
])('in %s, %j can never be bound', async (query, names) => {
  const notices = [];
  const text = PREFIXES + query.replace(/WHERE \{|(?<!CONSTRUCT )\{/, `${WINDOWS} {`);
  await answersOf(text, trigFile(RATES), { data, onNotice: (notice) => notices.push(notice) });
  expect(notices.flatMap((notice) => /^\S+(?= can never be bound)/.exec(notice) ?? [])).toEqual(names);
});

test('a nested reifier stays in its graph', async () => {
  const nested = '<< << :a :rate 120 >> :error 5 >> :source :lab';
  const pattern = '<< << ?who :rate ?r >> :error ?e >> :source ?by';
  expect(await solutionsOf(`SELECT ?r ?e ?by { WINDOW :w { ${pattern} } }`, element(':g', 0, nested))).toEqual([
    '120 5 lab',
  ]);
  expect(await select(`SELECT ?e { GRAPH :g { ${pattern} } }`, `:g { ${nested} }`)).toEqual([{ e: 5 }]);
});
