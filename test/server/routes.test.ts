import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { beforeAll, expect, test } from 'vitest';
import { serve } from './client.ts';

let server;
beforeAll(async () => void (server = await serve(undefined, { workers: 2 })));

const slopes = (stream) => `FROM ${stream} TREND value PER 1 WITHIN 10 EMIT EVERY 10 RETURN to, slope`;

test('a query is made, kept, replaced and deleted', async () => {
  expect(await server.put('a', slopes('a'))).toMatchObject({ status: 201, body: { verb: 'TREND', stream: 'a' } });
  await server.post('a', 'time,value\n1,1\n');
  expect(await server.put('a', slopes('a'))).toMatchObject({ status: 200, body: { stats: { rows: 1 } } });
  expect(await server.put('a', 'FROM a TREND value PER')).toMatchObject({
    status: 400,
    body: { error: expect.stringMatching(/\^/) },
  });
  expect(await server.get('/queries')).toMatchObject([{ name: 'a', text: slopes('a') }]);
  expect(await server.put('a', 'FROM a TREND value PER 2')).toMatchObject({ body: { stats: { rows: 0 } } });
  expect((await server.ask('DELETE', '/queries/a')).status).toBe(204);
  expect((await server.ask('GET', '/queries/a')).status).toBe(404);
  expect((await server.post('a', 'time,value\n1,1\n')).status).toBe(404);
});

test('one stream takes CSV, NDJSON, JSON and Arrow, and its answers are followed and resumed', async () => {
  await server.put('mixed', slopes('mixed'));
  const next = await server.follow('mixed');
  await server.post('mixed', 'time,value\n1,1');
  await server.post('mixed', '{"time":2,"value":3}\n{"time":11,"value":0}');
  expect(await next(1)).toEqual([[1, { to: 10, slope: 2 }]]);
  await server.post('mixed', '[{"time":12,"value":5}]');
  await server.post('mixed', tableToIPC(tableFromArrays({ time: [21, 22, 31], value: [1.5, 0.5, 0] }), {}));
  const later = [
    [2, { to: 20, slope: 5 }],
    [3, { to: 30, slope: -1 }],
  ];
  expect(await next(2)).toEqual(later);
  expect(await (await server.follow('mixed', { 'Last-Event-ID': '1' }))(2)).toEqual(later);
  expect(await server.answers('mixed', '?after=2')).toEqual([later[1][1]]);
  await server.ask('DELETE', '/queries/mixed');
  expect(await next(1)).toEqual([]);
});

test('bad and late rows are reported, and the query goes on', async () => {
  await server.put('rough', slopes('rough'));
  await server.post('rough', 'time,value\n1,1\n2,3\n');
  const { body } = await server.post('rough', 'time,value\n11,0\n12,oops\n3,9\n13,\n14,3\n');
  expect(body.queries.rough).toEqual({
    rows: 5,
    missing: 1,
    unreadable: 1,
    late: 1,
    problems: [expect.stringContaining('body, line 3, column value: "oops" is not a number.')],
    lateRows: [expect.objectContaining({ value: expect.toBeOneOf([9, '9']) })],
  });
  await server.post('rough', 'time,value\n20,0\n');
  expect((await server.answers('rough')).map(({ slope }) => slope)).toEqual([2, 1]);
  expect(await server.get('/metrics')).toContain('manyworlds_skipped_rows_total{query="rough"} 2\n');
});

test('a body that cannot be read counts for nothing, and one query that misfits stops no other', async () => {
  await server.put('fits', slopes('shared'));
  await server.put('misfits', 'FROM shared TREND valeu PER 1');
  const arrow = tableToIPC(tableFromArrays({ time: [1, 2], value: [1.5, 0.5] }), {});
  for (const body of ['a,b\n1,2\n', arrow.subarray(0, -20), '[{"time":1,"value":1},', new Uint8Array(99)])
    expect((await server.post('shared', body, 'key')).status).toBe(422);
  const { body } = await server.post('shared', 'time,value\n1,1\n', 'key');
  expect(body).toMatchObject({
    body: 1,
    queries: { fits: { rows: 1 }, misfits: { error: expect.stringMatching(/Did you mean value/) } },
  });
  expect((await server.get('/queries/fits')).error).toBeUndefined();
  expect((await server.get('/queries/misfits')).error).toContain('valeu');
});

test('a key counts once, even if it comes twice at once, and not for another body', async () => {
  await server.put('keyed', slopes('keyed'));
  const both = await Promise.all([1, 2].map(() => server.post('keyed', 'time,value\n1,1\n', 'k')));
  expect(both.filter(({ body }) => body.duplicate)).toHaveLength(1);
  expect((await server.post('keyed', 'time,value\n1,2\n', 'k')).status).toBe(422);
  expect((await server.get('/queries/keyed')).stats.rows).toBe(1);
});

test('current and drill', async () => {
  await server.put('cube', 'FROM cube TREND SUM(value) PER 1 BY region, site');
  await server.post('cube', 'time,region,site,value\n1,n,a,1\n1,n,b,1\n2,n,a,2\n2,n,b,4\n');
  expect((await server.get('/queries/cube/current')).map(({ slope }) => slope)).toEqual([1, 3]);
  const drill = (body) => server.ask('POST', '/queries/cube/drill', body);
  expect((await drill('{"by":["region"]}')).body).toMatchObject([{ slope: 4 }]);
  for (const bad of ['{"by":"town"}', '{"where":7}', '{']) expect((await drill(bad)).status).toBe(400);
});

test('RDF streams are named by their IRIs, and blank nodes of two bodies stay apart', async () => {
  const query = `PREFIX : <http://example.org/> SELECT (COUNT(DISTINCT ?s) AS ?n)
    FROM NAMED WINDOW :w ON :s [RANGE PT10S STEP PT10S] WHERE { WINDOW :w { ?s :p ?o } }`;
  expect((await server.put('rdf', query)).body).toMatchObject({ stream: 'http://example.org/s' });
  for (const second of [11, 12, 25]) {
    const element = `@prefix : <http://example.org/> . :g${second} { [] :p 1 }
      :g${second} <http://www.w3.org/ns/prov#generatedAtTime> "2024-01-01T00:00:${second}Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .`;
    expect((await server.post('http://example.org/s', element)).body.queries.rdf).toMatchObject({ unreadable: 0 });
  }
  expect(JSON.stringify(await server.answers('rdf'))).toContain('"n":2');
});

test('a date in the future does not make the rows after it late', async () => {
  const text = 'FROM dated TREND value PER 1 day WITHIN 2 days EMIT EVERY 1 day';
  await server.put('now', text);
  await server.put('forecast?ahead=99999+days', text);
  const { body } = await server.post('dated', 'time,value\n2020-01-01,1\n2200-01-01,1\n2020-01-02,1\n');
  expect(body.queries).toMatchObject({
    now: { unreadable: 1, late: 0, problems: [expect.stringMatching(/line 3.*in the future/)] },
    forecast: { unreadable: 0, late: 1 },
  });
});

test('an object whose alternatives add up to more than 1 is left out', async () => {
  await server.put('objects', 'FROM objects (ALTERNATIVES BY id) TREND SUM(value) PER 1 WITHIN 2 EMIT EVERY 2');
  await server.post('objects', 'time,id,value,prob\n0,a,2,0.5\n1,b,9,0.8\n1,c,4,1\n1,b,9,0.8\n');
  expect(await server.get('/queries/objects/current')).toMatchObject([{ slope: 3 }]);
  const { body } = await server.post('objects', 'time,id,value,prob\n2,a,1,1\n');
  expect(body.queries.objects).toMatchObject({ unreadable: 2, problems: [expect.stringContaining('add up to 1.6')] });
  expect(await server.answers('objects')).toMatchObject([{ slope: 3 }]);
  expect((await server.get('/queries/objects')).stats.unreadable).toBe(2);
});
