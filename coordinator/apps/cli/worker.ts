import { pathToFileURL } from 'node:url';
import { reachBroker } from '../../cluster/nats/broker.ts';
import { runNode } from '../../cluster/nats/node.ts';
import { checkedCount } from '../../cluster/threads.ts';
import type { WorkerCommand } from './arguments.ts';
import { stopSignal } from './signals.ts';
import { say } from './stderr.ts';

export async function worker({ nats, workers, extension }: WorkerCommand): Promise<void> {
  const threads = checkedCount(workers, 1);
  const extensions = extension.map((path) => pathToFileURL(path).href);
  if (extensions.length > 0) await (await import('../../../operators/rdf/extensions.ts')).loadExtensions(extensions);
  await runNode(await reachBroker(nats), { threads, extensions, notify: say }, stopSignal());
}
