/** Starts the three nodes that the harness runs every operator on. */
import { NATS_SERVER, Site } from './processes.ts';

export default async function setup({ provide }) {
  if (!NATS_SERVER) {
    console.warn('There is no nats-server, so the tests on several machines are skipped. Debian has a package of it.');
    return undefined;
  }
  const site = await Site.start(3);
  provide('broker', site.url);
  return () => site.stop();
}
