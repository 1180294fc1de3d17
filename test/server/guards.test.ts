import { CompressionType, setCompressionCodec, tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { compressFrameSync } from 'lz4-napi';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { fileWith, folder } from '../harness.ts';
import { newState, serve } from './client.ts';

let server;
beforeAll(async () => {
  server = await serve();
  await server.put('q', 'FROM s TREND value PER 1');
});

/** Unlike fetch, it can set any header, and leave its body unsent. */
function begin(url, method, headers) {
  const asked = request(url, { method, headers, agent: false }).on('error', () => {});
  asked.flushHeaders();
  return asked;
}

async function statusOf(url, method, headers) {
  const asked = begin(url, method, headers);
  const [{ statusCode }] = await once(asked, 'response');
  asked.destroy();
  return statusCode;
}

test('pages of other sites are kept out', async () => {
  const status = (headers) => statusOf(`${server.url}/queries`, 'GET', headers);
  expect(await status({ Host: 'localhost:1', Origin: 'http://localhost:1' })).toBe(200);
  for (const headers of [{ Host: 'other.example' }, { Origin: 'http://other.example' }, { Origin: 'null' }])
    expect(await status(headers)).toBe(403);
});

test('a token guards all that holds data', async () => {
  const token = 'a-token-for-this-test';
  const { ask } = await serve(undefined, { env: { MANYWORLDS_TOKEN: token } });
  for (const path of ['/queries', '/stats', '/metrics', '/queries/q/answers'])
    expect((await ask('GET', path)).status).toBe(401);
  expect((await ask('PUT', '/queries/q', 'TREND x PER 1', { Authorization: 'Bearer wrong' })).status).toBe(401);
  expect((await ask('GET', '/queries', undefined, { Authorization: `Bearer ${token}` })).body).toEqual([]);
  expect((await ask('GET', '/')).headers.get('Content-Security-Policy')).toContain("frame-ancestors 'none'");
  expect((await ask('GET', '/healthz')).status).toBe(200);
});

test('it does not start in the open without a token, nor in a folder that is not its own', async () => {
  await expect(serve(newState(), { args: ['--host', '0.0.0.0'] })).rejects.toThrow('needs a token');
  await expect(serve(server.state)).rejects.toThrow('Another run is using');
  await expect(serve(folder)).rejects.toThrow('has other files in it');
});

test('a query cannot name a file, a connection or code', async () => {
  const path = fileWith('export default {}', 'mjs');
  for (const option of ['extension', 'data', 'network', 'late', 'state', 'stream'])
    expect((await server.put(`x?${option}=${path}`, 'TREND value PER 1')).body.error).toContain('Unknown option');
  const service = `SELECT * FROM NAMED WINDOW <w> ON <s> [RANGE PT1S STEP PT1S] { SERVICE <${server.url}> { ?s ?p ?o } }`;
  expect((await server.put('x', service)).body.error).toContain('never opens a connection');
  expect((await server.put(encodeURIComponent(join('..', 'x')), 'TREND value PER 1')).status).toBe(400);
  expect((await server.put('x?lateness=soon', 'TREND value PER 1')).body.error).toContain('must be a duration');
});

test('bodies are bounded, one by one and together', async () => {
  const url = `${server.url}/streams/s`;
  expect(await statusOf(url, 'POST', { 'Content-Length': 2 ** 26 + 1 })).toBe(413);
  const waiting = [1, 2, 3, 4].map(() => begin(url, 'POST', { 'Content-Length': 2 ** 26 }));
  await expect.poll(() => server.get('/metrics')).toContain(`waiting_bytes ${2 ** 28}\n`);
  const refused = await server.post('s', 'time,value\n1,1\n');
  expect([refused.status, refused.headers.get('Retry-After')]).toEqual([429, '1']);
  for (const each of waiting) each.destroy();
  await expect.poll(() => server.get('/metrics')).toContain('waiting_bytes 0\n');
  expect((await server.post('s', 'time,value\n1,1\n')).body).toMatchObject({ body: 1 });
});

test('Arrow is weighed as it would be unpacked', async () => {
  await server.put('packed', 'FROM packed TREND COUNT(*) PER 1');
  const statusFor = async (table, options = {}) => (await server.post('packed', tableToIPC(table, options))).status;
  setCompressionCodec(CompressionType.LZ4_FRAME, {
    encode: (bytes) => compressFrameSync(Buffer.from(bytes)),
    decode: null,
  });
  const zeros = (length, maxBatchRows = length) =>
    tableFromArrays({ time: new Float64Array(length) }, { maxBatchRows });
  const codec = CompressionType.LZ4_FRAME;
  expect(await statusFor(zeros(9000, 1000), { codec })).toBe(200);
  expect(await statusFor(zeros(2 ** 23 + 1), { codec, format: 'file' })).toBe(413);
  expect(await statusFor(zeros(2 ** 23 + 1, 2 ** 20), { codec })).toBe(413);

  // A column of nulls has no bytes at all.
  const nulls = Buffer.from(tableToIPC(tableFromArrays({ time: Array(77).fill(null) }), {}));
  for (let at = 0; (at = nulls.indexOf('M\0\0\0\0\0\0\0', at)) >= 0;) nulls.writeUInt32LE(2 ** 30, at);
  expect((await server.post('packed', nulls)).status).toBe(413);

  const note = Array.from({ length: 3000 }, (_, row) => `${row}`.padEnd(100));
  expect(await statusFor(tableFromArrays({ time: note.map(Number), note }, { maxBatchRows: 1 }))).toBe(413);
  expect((await server.get('/queries/packed')).stats.rows).toBe(9000);
});

test('a subscriber that reads nothing holds up no one', async () => {
  await server.put('wide', 'FROM wide TREND SUM(value) PER 1 BY site WITHIN 2 EMIT EVERY 1');
  const stalled = begin(`${server.url}/queries/wide/answers`, 'GET', { Accept: 'text/event-stream' });
  await once(stalled, 'response');
  const site = 'x'.repeat(1 << 20);
  for (let time = 0; time < 30; time++) await server.post('wide', `time,site,value\n${time},${site},1\n`);
  const { headers } = await server.ask('GET', '/queries/wide/answers');
  const last = Number(headers.get('Last-Sequence'));
  expect(last - Number(headers.get('First-Sequence')) + 1).toBe(16);
  const next = await server.follow('wide', { 'Last-Event-ID': String(last) });
  await server.post('wide', 'time,site,value\n30,a,1\n');
  expect((await next(1))[0][0]).toBe(last + 1);
  stalled.destroy();
}, 30_000);
