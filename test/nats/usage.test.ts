/** Subjects, trimming, credentials and refusals. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { Kvm } from '@nats-io/kv';
import { Objm } from '@nats-io/obj';
import { headers } from '@nats-io/transport-node';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../coordinator/index.ts';
import { CLI, NODES, answersOf, cli, clusterOf, csvFrom, expectClose, fileWith, folder } from '../harness.ts';
import { answersIn } from '../recovery/families.ts';
import { serve } from '../server/client.ts';
import { clientOf } from './client.ts';
import { Site, until } from './processes.ts';

const SLOPE = 'TREND value PER 1 RETURN count, slope';
const ROWS = fileWith('time,value\n1,1\n2,4\n');
const SECRET = 'hunter2';

async function siteWith(...given) {
  const site = await Site.start(...given);
  onTestFinished(() => site.stop());
  return site;
}

async function outcome(child) {
  return { status: await child.closed, out: child.out, said: child.said };
}

test('subjects and a state on the broker need one', async () => {
  for (const options of [{ subscribe: 'rows' }, { publish: 'answers' }, { state: 'nats:saved' }])
    await expect(answersOf(SLOPE, [], options)).rejects.toThrow(/needs a broker: give --nats URL/);
});

test('a broker that is not there, or says nothing, is an error that shows no secret', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const host = `127.0.0.1:${silent.address().port}`;
  await expect(Cluster.connect(`nats://me:${SECRET}@${host}`)).rejects.toThrow(
    `Cannot reach the broker at ${host}: timeout`,
  );
  const child = spawn(process.execPath, [CLI, 'worker', '--nats', host]);
  expect(await once(child, 'close')).toEqual([1, null]);
  silent.close();
  for (const command of [['worker'], ['run', '-e', SLOPE, ROWS]]) {
    expect(cli([...command, '--nats', `nats://me:${SECRET}@${host}`])).toMatchObject({
      status: 1,
      stderr: `error: Cannot reach the broker at ${host}: connection refused. Is nats-server -js running there?\n`,
    });
  }
  for (const url of [
    `nats://me:${SECRET}/x@${host}`,
    `nats://me:1/${SECRET}@${host}`,
    `http://${SECRET}@${host}`,
    `nats://me:${SECRET},x@${host}`,
  ]) {
    const { status, stderr } = cli(['worker', '--nats', url]);
    expect([status, stderr.includes(SECRET)]).toEqual([2, false]);
  }
});

describe.skipIf(!NODES)('with a broker', () => {
  let client;
  beforeAll(async () => (client = await clientOf({ url: NODES })));
  afterAll(() => client.close());

  /** Makes the subject's stream, as the first query to name it does. */
  async function filled(subscribe, bodies) {
    await answersOf(SLOPE, [], { workers: NODES, subscribe, finish: true });
    for (const body of bodies) await client.publish(subscribe, ...[body].flat());
    return { workers: NODES, subscribe, finish: true };
  }

  test('a message is a row or many, in any format that a body has', async () => {
    const bodies = [
      '{"time":1,"value":2}',
      '{"time":2,"value":4}\n{"time":3,"value":6}\n',
      '',
      '{\n  "time": 4,\n  "value": 8\n}',
      '[{"time":5,"value":10}]',
      'time,value\n6,12',
      'time,value\n7,14\n',
      'value;time\r\n16,0;8\r\n',
      'time,value\n"9",18\n',
    ];
    expectClose(await answersOf(SLOPE, [], await filled('formats', bodies)), [{ count: 9, slope: 2 }]);
  });

  test('a bad message is named, and under skip takes no other with it', async () => {
    const bodies = [
      'time,value\n1,1\n',
      '\0\0',
      'time,value\n"2,3\n',
      'time,value\n3,5\n',
      '{"time":4,',
      '{"time":5,"value":9}',
    ];
    const options = await filled('bad', bodies);
    await expect(answersOf(SLOPE, [], options)).rejects.toThrow('bad, message 2 is not UTF-8');
    expectClose(await answersOf(SLOPE, [], { ...options, onError: 'skip' }), [{ count: 3, slope: 2 }]);
  });

  test('a header says which RDF stream a message is of', async () => {
    const element = (stream, second) => {
      const all = headers();
      all.set('Manyworlds-Stream', stream);
      const time = `"1970-01-01T00:00:0${second}Z"^^<http://www.w3.org/2001/XMLSchema#dateTime>`;
      return [
        `<urn:g${second}> { [] <urn:v> ${second} } <urn:g${second}> <http://www.w3.org/ns/prov#generatedAtTime> ${time} .`,
        all,
      ];
    };
    const text = `SELECT (SUM(?a * ?b) AS ?n) (COUNT(DISTINCT ?s) AS ?blanks) FROM NAMED WINDOW <urn:u> ON <urn:a> [RANGE PT9S STEP PT9S]
      FROM NAMED WINDOW <urn:w> ON <urn:b> [RANGE PT9S STEP PT9S] { WINDOW <urn:u> { ?s <urn:v> ?a } WINDOW <urn:w> { ?t <urn:v> ?b } }`;
    const options = await filled('quads', [element('urn:a', 1), element('urn:b', 2), element('urn:a', 3)]);
    expect((await answersOf(text, [], options)).map(({ bindings }) => bindings)).toEqual([{ n: 8, blanks: 2 }]);
    await client.publish('quads', ...element('urn:c', 4));
    await expect(answersOf(text, [], options)).rejects.toThrow(
      /message 4: its header Manyworlds-Stream must be one of urn:a, urn:b/,
    );
  });

  test('streams are trimmed behind the slowest saved query, and checkpoints go to the object store', async () => {
    const cluster = await clusterOf(NODES);
    const start = async (state) => {
      const query = await cluster.query(SLOPE, { subscribe: 'trimmed', state, checkpointEvery: '20 ms' });
      void query.consume();
      return Object.assign(query, { answers: query.toArray() });
    };
    const send = async (from, to, query) => {
      for (let time = from; time < to; time++) {
        await client.publish('trimmed', JSON.stringify({ time, value: 3 * time }));
        await until(() => query.stats().rows > time);
      }
    };
    const state = async (subject) => (await client.streamOf(subject)).state;
    const slowFolder = join(mkdtempSync(join(folder, 'slow-')), 'state');
    const [slow, quick] = [await start(slowFolder), await start('nats:quick')];
    await send(0, 5, slow);
    await until(async () => (await state('trimmed')).messages === 0, 'the first rows to go');
    await Promise.all([slow.pause(), slow.answers]);
    await send(5, 40, quick);
    await until(async () => (await state('manyworlds.journal.quick')).first_seq > 10, 'the journal to be trimmed');
    expect((await state('trimmed')).first_seq).toBe(6);
    const store = await new Objm(client.manager.jetstream()).open('manyworlds-quick');
    // An object that is replaced during the listing is in it twice.
    expect([...new Set((await store.list()).map(({ name }) => name))].toSorted()).toEqual([
      'checkpoint-0',
      'checkpoint-1',
      'identity',
    ]);

    const options = { workers: NODES, subscribe: 'trimmed', finish: true };
    expectClose(await answersOf(SLOPE, [], { ...options, state: slowFolder }), [{ sequence: 1, count: 40, slope: 3 }]);
    await until(async () => (await state('trimmed')).messages === 0, 'all the rows to go');
    await Promise.all([quick.pause(), quick.answers]);
    await client.publish('trimmed', '{"time":40,"value":120}');
    await client.manager.streams.purge((await client.streamOf('trimmed')).config.name);
    await expect(answersOf(SLOPE, [], { ...options, state: 'nats:quick' })).rejects.toThrow(
      /The broker removed 1 message/,
    );
  });

  test('an answer that the broker refuses is not passed over, and another writer does no harm', async () => {
    const rows = Array.from({ length: 2000 }, (_, at) => ({
      time: at >> 1,
      key: at === 11 ? 'k'.repeat(999) : 'k',
      value: at,
    }));
    const text = 'TOP 1 BY value WITHIN 1 EVENTS EMIT EVERY 1 EVENTS';
    const file = fileWith(csvFrom(rows));
    const limits = { name: 'narrow', subjects: ['narrow.*'], max_msg_size: 900 };
    await client.manager.streams.add(limits);
    const options = { workers: NODES, publish: 'narrow.a', state: 'nats:narrow' };
    await expect(answersOf(text, file, options)).rejects.toThrow(/refused: message size exceeds/);
    expect(await client.answersOn('narrow.a')).toHaveLength(11);
    await client.manager.streams.update('narrow', { max_msg_size: -1 });
    await Promise.all([answersOf(text, file, options), answersOf(text, file, { workers: NODES, publish: 'narrow.b' })]);
    for (const subject of ['narrow.a', 'narrow.b'])
      expect(await client.answersOn(subject)).toEqual(await answersOf(text, file));
  });

  test('the latest answer stays for its publisher to find, though a query that reads it has saved it', async () => {
    const cluster = await clusterOf(NODES);
    const stop = new AbortController();
    const options = { publish: 'middle', state: 'nats:upper', checkpointEvery: '1 hour' };
    const text = 'TREND value PER 1 WITHIN 2 EMIT EVERY 2 RETURN to AS time, slope AS value';
    const upper = await cluster.query(text, { ...options, signal: stop.signal });
    const killed = upper.toArray().catch(() => {});
    await upper.push(Array.from({ length: 11 }, (_, time) => ({ time, value: time })));
    await until(async () => (await client.answersOn('middle')).length === 5);
    stop.abort();
    await killed;
    await answersOf(SLOPE, [], { workers: NODES, subscribe: 'middle', state: 'nats:lower', finish: true });
    expect((await client.answersOn('middle')).at(-1)).toEqual({ time: 10, value: 1 });
  });

  test('a signal stops a run that has lost its broker, which resumes later', async () => {
    const site = await siteWith(1);
    const args = ['run', '-e', 'TREND value PER 1 EMIT EVERY 10 RETURN to, count', '--state', 'nats:cut'];
    const first = site.manyworlds(args);
    first.stdin.write('time,value\n1,1\n2,2\n11,3\n');
    await until(() => first.out);
    site.broker.kill('SIGKILL');
    await first.says(/Waiting for the broker/);
    first.kill('SIGTERM');
    expect(await outcome(first)).toMatchObject({ said: expect.stringContaining('Stopped without a last checkpoint') });
    await site.startBroker();
    const second = site.manyworlds([...args, '--finish']);
    second.stdin.end();
    expect(answersIn((await outcome(second)).out).at(-1)).toEqual({ sequence: 2, to: 20, count: 3 });
  });

  test('batches, parts, answers and checkpoints may be larger than a message', async () => {
    const length = 150_000;
    const text = 'TREND value PER 1 BY key RETURN key, slope';
    const columns = {
      time: Float64Array.from({ length }, (_, row) => +(row >= length / 2)),
      key: Float64Array.from({ length }, (_, row) => row % (length / 2)),
      value: Float64Array.from({ length }, (_, row) => (row * row) % 1001),
    };
    const first = await (await clusterOf(NODES)).query(text, { state: 'nats:large' });
    await first.push(columns);
    await Promise.all([first.pause(), first.toArray()]);
    const answers = await answersOf(text, [].values(), { workers: NODES, state: 'nats:large', finish: true });
    expect(JSON.stringify(answers.map(({ key, slope }) => ({ key, slope })))).toBe(
      JSON.stringify(await answersOf(text, columns)),
    );
  });

  test('late rows, the current answer and a drill come back from the nodes', async () => {
    const late = [];
    const query = await (
      await clusterOf(NODES)
    ).query('TREND value PER 1 BY site EMIT EVERY 100', { late: (row) => late.push(row) });
    await query.push([1, 5, 2].map((time) => ({ time, value: 2 * time, site: 'a' })));
    expect((await query.current())[0].slope).toBe(2);
    expect((await query.drill({}))[0]).toMatchObject({ cell: {}, count: 2 });
    await query.end();
    expect(late).toEqual([{ time: 2, value: 4, site: 'a' }]);
  });

  test('the server runs its queries on the nodes', async () => {
    const { url } = await serve(undefined, { workers: null, args: ['--nats', NODES] });
    await fetch(`${url}/queries/q`, { method: 'PUT', body: SLOPE });
    await fetch(`${url}/streams/input`, { method: 'POST', body: readFileSync(ROWS) });
    expect(await (await fetch(`${url}/queries/q/current`)).json()).toEqual([{ count: 2, slope: 3 }]);
    expect((await (await fetch(`${url}/stats`)).json()).workers).toHaveLength(3);
  });

  test('a node runs only its own extensions, and a batch that kills its worker is given up on', async () => {
    const site = await siteWith(0);
    const module = `import { isMainThread } from 'node:worker_threads';
      export default { functions: { 'urn:twice': (x) => (x < 0 && !isMainThread ? process.exit(1) : 2 * x) } };`;
    const [own, other] = [fileWith(module, 'mjs'), fileWith(module, 'mjs')];
    await site.addNode(['--extension', own]);
    const run = (extension, x) =>
      outcome(
        site.manyworlds([
          'run',
          '-e',
          `SELECT (<urn:twice>(?x) AS ?y) { VALUES ?x { ${x} } }`,
          '--extension',
          extension,
        ]),
      );
    expect(await run(other, 4)).toMatchObject({
      status: 2,
      said: expect.stringContaining(`--extension ${basename(other)}`),
    });
    expect(await run(own, -1)).toMatchObject({
      status: 1,
      said: expect.stringMatching(/A worker of the node .* 3 deaths at one place/),
    });
    expect(answersIn((await run(own, 4)).out)).toMatchObject([{ bindings: { y: 8 } }]);
  });

  test('a broker without JetStream, without nodes, or with a node of another release, is an error', async () => {
    const plain = await siteWith(0, []);
    await expect(Cluster.connect(plain.url)).rejects.toThrow('Start it as nats-server -js');
    const site = await siteWith(0);
    await expect(Cluster.connect(site.url)).rejects.toThrow('has no nodes. Start manyworlds worker');

    const other = await clientOf(site);
    const leases = await new Kvm(other.manager.jetstream()).open('manyworlds-leases');
    const renew = () => leases.put('node.other', JSON.stringify({ version: '99.0.0', name: 'far/1' }));
    const renewing = setInterval(renew, 500);
    await renew();
    const message = /This is manyworlds [\d.]+, but far\/1 runs 99.0.0/;
    await expect(Cluster.connect(site.url)).rejects.toThrow(message);
    expect(await outcome(site.manyworlds(['worker']))).toMatchObject({
      status: 2,
      said: expect.stringMatching(message),
    });
    clearInterval(renewing);
    await other.close();
  });

  test.skipIf(spawnSync('openssl', ['version']).status !== 0)(
    'credentials and TLS reach the client, and no message',
    async () => {
      const [key, cert] = [fileWith('', 'key'), fileWith('', 'pem')];
      const request =
        'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost';
      spawnSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
      const pass = `${SECRET}/@,`;
      const site = await siteWith(0, [
        '-js',
        '--user',
        'me',
        '--pass',
        pass,
        '--tls',
        '--tlscert',
        cert,
        '--tlskey',
        key,
      ]);
      const host = `localhost:${site.port}`;
      const node = await site.addNode(['--nats', `tls://${host}`], {
        NATS_CA: cert,
        NATS_USER: 'me',
        NATS_PASSWORD: pass,
      });
      const run = (password, env) =>
        outcome(
          site.manyworlds(
            ['run', '-q', '-e', SLOPE, ROWS, '--nats', `tls://me:${encodeURIComponent(password)}@${host}`],
            { MANYWORLDS_DEBUG: '1', ...env },
          ),
        );
      const outcomes = [await run(pass, { NATS_CA: cert }), await run(`${pass}!`, { NATS_CA: cert }), await run(pass)];
      expect(outcomes).toMatchObject([
        { status: 0, out: '{"count":2,"slope":3}\n' },
        { status: 2, said: expect.stringContaining('does not accept these credentials') },
        { status: 1, said: expect.stringContaining('NATS_CA names the certificate to trust') },
      ]);
      expect(JSON.stringify([outcomes, node.said])).not.toContain(SECRET);
      const cluster = await Cluster.connect(host, { user: 'me', pass, tls: { ca: readFileSync(cert, 'utf8') } });
      expect(cluster.workers).toBe(1);
      await cluster.close();
    },
  );
});
