/** Whatever happens to the nodes, the broker or the coordinator, the answers are those of one machine, each once. */
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../coordinator/index.ts';
import { NODES, answersOf, expectClose, fileWith } from '../harness.ts';
import { FAMILIES } from '../recovery/families.ts';
import { dice } from '../worlds.ts';
import { clientOf } from './client.ts';
import { Site, until } from './processes.ts';

const ROWS = 600;
const ROWS_A_MESSAGE = 7;
const SEED = Number(process.env.CRASH_SEED ?? 0);

const families = Object.entries(FAMILIES).map(([name, { streamOf, queries }]) => {
  const { header, rows, extension } = streamOf(ROWS);
  const file = fileWith(header + rows.join(''), extension);
  return { name, header, rows, file, text: queries[0], subscribe: `${name}.in`, publish: `${name}.out` };
});

async function setUp() {
  const site = await Site.start(3);
  const client = await clientOf(site);
  onTestFinished(() => client.close().then(() => site.stop()));
  return { site, client };
}

/** Sends every family's rows from one share of them to another. */
async function produce(client, from, to, also = () => {}) {
  for (let at = from * ROWS; at < to * ROWS; at += ROWS_A_MESSAGE) {
    for (const family of families) {
      const text = family.rows.slice(at, Math.min(at + ROWS_A_MESSAGE, to * ROWS)).join('');
      also(family, text);
      await client.publish(family.subscribe, family.header + text);
    }
    await sleep(10);
  }
}

async function expectCleanAnswers(client) {
  for (const { text, file, publish } of families)
    expectClose(await client.answersOn(publish), await answersOf(text, file), 1e-9, publish);
}

const EVENTS = {
  'a node is killed': { heard: /stopped renewing/, workers: 2, happen: (site) => site.nodes[1].kill('SIGKILL') },
  'a node leaves': { heard: /has left/, workers: 2, happen: (site) => site.nodes[0].kill('SIGTERM') },
  'a node joins': { heard: /has joined/, workers: 4, happen: (site) => site.addNode() },
  'a node is paused past its lease, and wakes': {
    heard: /stopped renewing/,
    workers: 3,
    async happen(site, cluster) {
      site.nodes[2].kill('SIGSTOP');
      await until(() => cluster.workers === 2, 'the others to take over');
      site.nodes[2].kill('SIGCONT');
      await until(() => cluster.workers === 3, 'its return');
    },
  },
  'the broker is killed, and restarts': {
    heard: /link to the broker/,
    workers: 3,
    async happen(site) {
      site.broker.kill('SIGKILL');
      await site.broker.closed;
      await site.startBroker();
    },
  },
};

describe.skipIf(!NODES)('on three nodes', () => {
  test.each(Object.keys(EVENTS))('%s', async (event) => {
    const { heard, workers, happen } = EVENTS[event];
    const { site, client } = await setUp();
    const cluster = await Cluster.connect(site.url);
    onTestFinished(() => cluster.close());
    expect(cluster.workers).toBe(3);
    const start = async (text, source, options) => {
      const query = await cluster.query(text, { checkpointEvery: '20 ms', ...options });
      void query.consume(source);
      return Object.assign(query, { answers: query.toArray() });
    };
    const onSubjects = ({ name, text, subscribe, publish }, finish) =>
      start(text, undefined, { subscribe, publish, state: `nats:${name}`, finish });
    const pipes = new Map(families.map((family) => [family, new PassThrough()]));
    for (const [{ header }, pipe] of pipes) pipe.write(header);
    const toPipe = (family, text) => pipes.get(family).write(text);
    const saved = await Promise.all(families.map((family) => onSubjects(family)));
    const piped = await Promise.all(families.map((family) => start(family.text, pipes.get(family))));
    const hears = (pattern) => until(() => saved.every(({ notices }) => pattern.test(notices.join())), pattern);

    await produce(client, 0, 0.25, toPipe);
    const filed = await Promise.all(families.map(({ text, file }) => start(text, file, { batchRows: 3 })));
    await until(() => [...saved, ...filed].every((query) => query.stats().rows > 0));
    const producing = produce(client, 0.25, 0.75, toPipe);
    await sleep(dice(SEED).below(200));
    await happen(site, cluster);
    await Promise.all([producing, hears(heard)]);
    await produce(client, 0.75, 1, toPipe);
    for (const pipe of pipes.values()) pipe.end();

    for (const [at, family] of families.entries()) {
      const clean = await answersOf(family.text, family.file);
      expectClose(await piped[at].answers, clean, 1e-9, `${family.name} from a pipe`);
      expectClose(await filed[at].answers, clean, 1e-9, `${family.name} from a file`);
      await Promise.all([saved[at].pause(), saved[at].answers]);
      await (
        await onSubjects(family, true)
      ).answers;
    }
    await expectCleanAnswers(client);
    await until(async () => (await cluster.stats()).workers.length === workers, `${workers} workers`);
  });

  const coordinator = (site, { name, text, subscribe, publish }, ...more) =>
    site.manyworlds(
      ['run', '-e', text, '--checkpoint-every', '50ms', '--batch-rows', '4', ...more].concat(
        `--subscribe ${subscribe} --publish ${publish} --state nats:${name}`.split(' '),
      ),
    );
  const published = async (client, { publish }) => (await client.streamOf(publish).catch(() => {}))?.state.messages;

  test('the coordinator is killed, and restarts', async () => {
    const { site, client } = await setUp();
    const die = dice(SEED);
    const first = families.map((family) => coordinator(site, family));
    await produce(client, 0, 0.25);
    for (const family of families) await until(() => published(client, family), 'answers');
    const kills = first.map((child) => sleep(die.below(500)).then(() => child.kill('SIGKILL')));
    await Promise.all([produce(client, 0.25, 1), ...kills]);
    const second = families.map((family) => coordinator(site, family, '--finish'));
    for (const child of second) expect(await child.closed, child.said).toBe(0);
    await expectCleanAnswers(client);
  });

  test('a second coordinator is refused while the first lives, and fences it out once it has paused', async () => {
    const { site, client } = await setUp();
    const [family] = families;
    const { header, rows, subscribe, publish, text, file } = family;
    const first = coordinator(site, family);
    await client.publish(subscribe, header + rows.slice(0, 200).join(''));
    await until(() => published(client, family), 'answers');
    const refused = coordinator(site, family);
    expect([await refused.closed, refused.said]).toEqual([
      2,
      expect.stringMatching(/Another run, .* is using nats:trend/),
    ]);

    first.kill('SIGSTOP');
    const before = await published(client, family);
    const second = coordinator(site, family);
    await client.publish(subscribe, header + rows.slice(200, 400).join(''));
    await until(async () => (await published(client, family)) > before, 'more answers');
    first.kill('SIGCONT');
    await client.publish(subscribe, header + rows.slice(400).join(''));
    expect([await first.closed, first.said]).toEqual([
      1,
      expect.stringMatching(/Another run has taken over nats:trend/),
    ]);
    second.kill('SIGTERM');
    await second.closed;
    expect(await coordinator(site, family, '--finish').closed).toBe(0);
    expectClose(await client.answersOn(publish), await answersOf(text, file), 1e-9);
  });
});
