/**
 * A broker's store as each release has left it, with a query of each family halfway through its subject. They must open for
 * ever, so none is ever changed or removed. `STORE=version-N` adds one for a new format.
 */
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../coordinator/index.ts';
import { NODES, answersOf, expectClose, fileWith } from '../harness.ts';
import { FAMILIES } from '../recovery/families.ts';
import { clientOf } from './client.ts';
import { Site, until } from './processes.ts';

const STORED = fileURLToPath(new URL('stored', import.meta.url));
const families = Object.entries(FAMILIES).map(([name, { streamOf, queries }]) => ({
  ...streamOf(120),
  text: queries[0],
  options: { subscribe: `kept.${name}.in`, publish: `kept.${name}.out`, state: `nats:${name}` },
}));

async function open(version) {
  const site = new Site();
  onTestFinished(() => site.stop());
  if (version) cpSync(join(STORED, version), site.folder, { recursive: true });
  await site.startBroker();
  const [client, cluster] = [await clientOf(site), await Cluster.connect(site.url, { workers: 0 })];
  onTestFinished(() => client.close().then(() => cluster.close()));
  return { site, client, cluster };
}

test.runIf(process.env.STORE)('a store is added', async () => {
  const { site, client, cluster } = await open();
  // One of the user's own, as ours would let its messages expire.
  await client.manager.streams.add({ name: 'kept', subjects: ['kept.>'], duplicate_window: 1e8 });
  for (const { text, options, header, rows } of families) {
    const query = await cluster.query(text, options);
    void query.consume();
    const answers = query.toArray();
    await client.publish(options.subscribe, header + rows.slice(0, 80).join(''));
    await until(() => query.stats().rows > 0);
    await Promise.all([query.pause(), answers]);
  }
  site.broker.kill('SIGINT');
  await site.broker.closed;
  cpSync(site.folder, join(STORED, process.env.STORE), { recursive: true, filter: (path) => !path.endsWith('/obs') });
});

test.skipIf(!NODES).each(readdirSync(STORED))('%s goes on to the answers of a clean run', async (version) => {
  const { client, cluster } = await open(version);
  for (const { text, options, header, rows, extension } of families) {
    const clean = await answersOf(text, fileWith(header + rows.join(''), extension));
    await client.publish(options.subscribe, header + rows.slice(80).join(''));
    const query = await cluster.query(text, { ...options, finish: true });
    void query.consume();
    expect((await query.toArray()).length).toBeLessThan(clean.length);
    expectClose(await client.answersOn(options.publish), clean, 1e-9);
  }
});
