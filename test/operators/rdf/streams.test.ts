/** Streams as users bring them: their spellings, their faults, and the ways in and out. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { Writer } from 'n3';
import { expect, test } from 'vitest';
import { parseQuery } from '../../../operators/plan/plan.ts';
import { bytesFromTable } from '../../../protocol/columns/codec.ts';
import { Assembly } from '../../../protocol/formats/rdf/assembly.ts';
import { CLI, answersOf, cli, clusterOf, fileWith } from '../../harness.ts';
import { PREFIXES, answersInEveryTrial, dateOf, element, quadsIn, timeAt, trigFile } from './streams.ts';

const WINDOW = 'FROM NAMED WINDOW :w ON :s [RANGE PT1S]';
const on = (pattern, head = 'SELECT *') => `${head} ${WINDOW} { WINDOW :w { ${pattern} } }`;
const VALUES = PREFIXES + on('[] :v ?v');
const valuesOf = (answers) => answers.map(({ bindings }) => bindings.v);
const inTrials = async (query, trig) =>
  (await answersInEveryTrial(query, { 'http://example.org/s': trig })).map(({ bindings }) => bindings);
const counting = (times) => times.map((time, at) => element(`:g${at}`, time, `:e :v ${at}`)).join('');

test('GRAPH sees single elements, and a bare pattern their union and their dates', async () => {
  const trig = element(':g1', 0, ':a :p 1 . :a :q 2') + element(':g2', 0.5, ':a :p 1');
  expect(await inTrials(on('?s :p ?v', 'SELECT ?v'), trig)).toEqual([{ v: 1 }]);
  expect(
    await inTrials(on('GRAPH ?g { ?s :p ?v OPTIONAL { ?s :q ?q } } ?g prov:generatedAtTime ?t', 'SELECT ?q ?t'), trig),
  ).toEqual([{ q: 2, t: timeAt(0) }, { t: timeAt(0.5) }]);
});

test('an annotation asserts its triple in a stream, unless it gives it probability 0', async () => {
  const trig = element(
    ':g',
    0,
    '<< :a a :T >> rspu:hasProbability 0.4 . << :b a :T >> rspu:probability 0 . << :b a :T >> :by :x . :c a :T . :d a :T {| rspu:hasProbability .7 |}',
  );
  const who = (query) =>
    inTrials(`${query} ORDER BY ?e`, trig).then((rows) => rows.map(({ e, p }) => e.at(-1) + (p ?? '')));
  expect(await who(on('?e a :T'))).toEqual(['a', 'c', 'd']);
  expect(await who(on('<< ?e a :T >> <http://w3id.org/rsp/rspu#probability> ?p'))).toEqual([
    'a0.4',
    'b0',
    'c1',
    'd0.7',
  ]);
});

const SPELLINGS = {
  'N-Quads': () => new Writer({ format: 'N-Quads' }).quadsToString(quadsIn(counting([0, 1, 2]))),
  'N-Quads with dates first': () =>
    new Writer({ format: 'N-Quads' }).quadsToString(
      quadsIn([0, 1, 2].map((at) => `${dateOf(`:g${at}`, at)} :g${at} { :e :x 1 ; :v ${at} }`).join('')),
    ),
  'all dates last': () =>
    PREFIXES +
    [0, 1, 2].map((at) => `GRAPH :g${at} { :e :v ${at} }`).join('') +
    `{ ${[2, 0, 1].map((at) => dateOf(`:g${at}`, at)).join('')} }`,
  'one name throughout': () => PREFIXES + [0, 1, 2].map((at) => element('_:g', at, `:e :v ${at}`)).join(''),
  'braces in strings and comments': () =>
    PREFIXES +
    [0, 1, 2].map((at) => element(`:g${at}`, at, `:e :v ${at} ; :x "}", '''{\n'}''', <#a> . # }\n`)).join(''),
  'prefixes that change': () =>
    PREFIXES +
    [0, 1, 2]
      .map(
        (at) =>
          `@prefix x: <http://example.org/${'v'.repeat(at % 2)}> .\n${element(':g', at, `:e x:${at % 2 ? '' : 'v'} ${at}`)}`,
      )
      .join(''),
};

test.each(Object.keys(SPELLINGS))('a stream may have %s', async (spelling) => {
  const answers = await answersOf(VALUES, fileWith(SPELLINGS[spelling](), 'trig'), { workers: 2, batchRows: 1 });
  expect(answers).toEqual([0, 1, 2].map((v) => ({ time: timeAt(v + 1), bindings: { v } })));
});

test('blank nodes are the same throughout a file, and their labels do not depend on the batches', async () => {
  const file = trigFile([0, 1, 2].map((at) => element(`:g${at}`, 0, '_:x :v [] ')).join(''));
  const answers = await answersOf(PREFIXES + on('?s :v ?v'), file);
  expect([new Set(answers.map(({ bindings }) => bindings.s)).size, new Set(valuesOf(answers)).size]).toEqual([1, 3]);
  expect(await answersOf(PREFIXES + on('?s :v ?v'), file, { workers: 2, batchRows: 1 })).toEqual(answers);
});

test('files may be in any order, or zipped, and a long silence takes no time', async () => {
  const files = [
    trigFile(counting([4e9, 7, 2])),
    fileWith(gzipSync(PREFIXES + element(':h', 3, ':e :v 9')), 'trig.gz'),
  ];
  expect(valuesOf(await answersOf(VALUES, files, { workers: 2, batchRows: 1 }))).toEqual([2, 9, 1, 0]);
});

test('a late element is reported, and --lateness lets it in', () => {
  const run = (...flags) => cli(['run', '-e', VALUES, ...flags], PREFIXES + counting([0, 5, 3]));
  expect(run()).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/stdin, line 11: the row at 1970-01-01T00:00:03Z is late/),
  });
  expect(run('--lateness', '2s').stdout.match(/(?<="v":)\d/g)).toEqual(['0', '2', '1']);
});

test('pushed quads are answered as soon as the clock allows', async () => {
  const query = await (await clusterOf(2)).query(VALUES);
  const answers = query[Symbol.asyncIterator]();
  await query.push(quadsIn(counting([0, 1])));
  expect((await answers.next()).value).toEqual({ time: timeAt(1), bindings: { v: 0 } });
  expect(valuesOf(await query.current())).toEqual([1]);
  await query.advanceTo(new Date(2000));
  expect((await answers.next()).value.bindings).toEqual({ v: 1 });
  await query.end();
});

test('CONSTRUCT writes a stream that can be read back', async () => {
  const construct =
    PREFIXES +
    on('[] :v ?v', 'REGISTER STREAM :out AS CONSTRUCT { << [] :v ?v >> rspu:hasProbability 0.5 ; :note "a\\n\\"b" }');
  const { stdout } = cli(['run', '-e', construct, trigFile(counting([0, 0.5, 1]))]);
  const answers = await answersOf(
    PREFIXES + on('?e :v ?v . << ?e :v ?v >> :note ?note', 'SELECT ?v ?note'),
    fileWith(stdout, 'trig'),
  );
  expect(answers).toEqual([2, 2, 3].map((time, v) => ({ time: timeAt(time), bindings: { v, note: 'a\n"b' } })));
});

test('sparql-json keeps the terms, and CSV leaves an unbound variable empty', () => {
  const run = (format) =>
    cli(['run', '-e', PREFIXES + on('[] :v ?v', 'SELECT ?v ?none'), trigFile(counting([0])), '--format', format])
      .stdout;
  expect(JSON.parse(run('sparql-json')).results.bindings).toEqual([
    { v: { type: 'literal', value: '0', datatype: 'http://www.w3.org/2001/XMLSchema#integer' } },
  ]);
  expect(run('csv')).toBe(`time,v,none\n${timeAt(1)},0,\n`);
});

test.each([
  [':bad { :e :v 7 }\n', /line 9: the graph <http:\/\/example.org\/bad> has no date/],
  [':bad { :e :v 7 } :bad prov:generatedAtTime "noon" .\n', /line 9: "noon" is not a date/],
  [element(':bad', 0, '\n:e :v 7 8 9'), /line 10: Expected punctuation/],
  [element(':bad', 0, 'x:e :v 7'), /line 9: Undefined prefix "x:"/],
  [`:bad { :e :v 7 .\n`, /line 9: /],
  [
    element(':bad', 0, ':e :v "Normal(0, -1)"^^rspu:distribution'),
    /line 9: "Normal\(0, -1\)" is no distribution: a variance cannot be negative/,
  ],
  [element(':bad', 0, '<< :e :v 7 >> rspu:hasProbability 95'), /line 9: "95" is not a probability/],
])('%j is refused with its place, or skipped alone', async (bad, message) => {
  const file = trigFile(counting([0]) + bad + element(':h', 1, ':e :v 1'));
  await expect(answersOf(VALUES, file)).rejects.toThrow(message);
  expect(valuesOf(await answersOf(VALUES, file, { onError: 'skip' }))).toEqual([0, 1]);
});

test.each([
  ['SELECT * { SERVICE :x { ?s ?p ?o } }', 'SERVICE is not supported'],
  ['SELECT * FROM :nowhere { ?s ?p ?o }', 'No data has this name'],
  ['DESCRIBE :x', 'DESCRIBE is not supported'],
  ['SELECT * { FILTER(.5 > .1) ?s ?p }', /} cannot stand here \(line 7, column 34\)/],
  [on('?s x:p ?o'), 'Unknown prefix: x'],
  [on('').replace('PT1S', '10'), 'Expected a duration'],
  [on('').replace('WINDOW :w {', 'WINDOW :v {'), 'not the name of a window'],
  [on(''), 'The stream <http://example.org/s> has no input'],
])('%s is refused', async (query, message) => {
  await expect(answersOf(PREFIXES + query)).rejects.toThrow(message);
});

test('an owner forgets the elements that have left its windows, and their terms', async () => {
  const { projection, operator } = (await parseQuery(PREFIXES + on('?e :v ?v . ?v :is ?name', 'SELECT ?e'))).plan(
    undefined,
    {},
  );
  const state = operator.createState([]);
  const sizes = [];
  for (let second = 0; second < 40; second++) {
    const assembly = new Assembly(['http://example.org/s']);
    const body = Array.from({ length: 1000 }, (_, at) => `:e${second}x${at} :v :v${second}x${at} .`).join('');
    for (const quad of quadsIn(element(':g', second, `${body} :v${second}x7 :is 1`))) assembly.add(quad, 0, 0);
    state.apply(operator.split(projection.evaluate(assembly.finish()).batch, 1)[0]);
    const chunks = [
      ...state.advance({ clock: 1000 * second, span: { first: 0, last: 1000 * second }, hasEnded: false }),
    ];
    expect(operator.merge(chunks).map(({ bindings }) => bindings.e)).toEqual(
      second ? [`http://example.org/e${second - 1}x7`] : [],
    );
    sizes.push([bytesFromTable({ all: state.snapshot() }).length, state.terms]);
  }
  expect(sizes[39][0]).toBeLessThan(1.1 * sizes[10][0]);
  expect(Math.max(...sizes.map(([, terms]) => terms))).toBeLessThan(25_000);
});

test('a query in the row language loads nothing of RDF or Bayes', () => {
  // Bundles and libraries alike are read with this function.
  const spy = `import fs from 'node:fs'; const read = fs.readFileSync;
    fs.readFileSync = (path, ...rest) => {
      const text = read(path, ...rest);
      if (/\\.c?js$/.test(path) && /require\\("(n3|@traqula)|Network = class/.test(text)) throw new Error('It read rdf or bayes');
      return text;
    };`;
  const run = (text) =>
    execFileSync(
      process.execPath,
      ['--import', `data:text/javascript,${encodeURIComponent(spy)}`, CLI, 'run', '-e', text, '--workers', '0'],
      { input: 'x\n1\n', stdio: 'pipe' },
    );
  expect(String(run('TOP 1 BY x'))).toContain('"top"');
  expect(() => run('ASK {}')).toThrow('rdf');
});

const YEAR_9999 = Date.UTC(9999, 0) / 1000;
const firstAnswers = async (text) => {
  const query = await (await clusterOf(0)).query(PREFIXES + text);
  query.consume(trigFile(counting([0, 1, YEAR_9999]))).catch(() => {});
  const answers = [];
  for await (const answer of query) if (answers.push(answer) === 10) break;
  return answers;
};

test.each([
  on('[] :v ?v', 'SELECT (COUNT(*) AS ?n)'),
  on('[] :v ?v', 'REGISTER ISTREAM :out AS ASK'),
  on('OPTIONAL { [] :v ?v }'),
  on('{ [] :v ?v } UNION { :e :v* ?v }'),
  on('OPTIONAL { [] :v ?v }', 'REGISTER ISTREAM :out AS SELECT (NOW() AS ?t)'),
])('a leap in time is refused where empty windows answer: %s', async (text) => {
  await expect(firstAnswers(text)).rejects.toThrow(/9999-01-01.*--max-gap/);
});

test.each([
  [on('[] :v ?v', 'SELECT ?v (COUNT(*) AS ?n)') + ' GROUP BY ?v', 3],
  [on('[] :v ?v', 'REGISTER ISTREAM :out AS SELECT (COUNT(*) AS ?n)'), 3],
  [on('[] :v ?v', 'SELECT ?v (NOW() AS ?t)'), 3],
  [on('[] :v ?v', 'REGISTER DSTREAM :out AS SELECT ?v (RAND() AS ?r)'), 2],
])('a leap in time costs nothing where empty windows are silent: %s', async (text, count) => {
  expect(await firstAnswers(text)).toHaveLength(count);
});

test.skipIf(process.platform === 'win32')('a run that fails does not wait for the writer of a named pipe', async () => {
  const pipe = `${fileWith('', 'trig')}.pipe`;
  execFileSync('mkfifo', [pipe]);
  const child = spawn(process.execPath, [CLI, 'run', '-e', VALUES, pipe], { timeout: 30_000, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const writer = await open(pipe, 'w');
  await writer.write(PREFIXES + element(':g', 0, ':e :v') + counting([1, 2]));
  const [status] = await exited;
  await writer.close();
  expect(status).toBe(1);
});
