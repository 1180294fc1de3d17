/** Throughput from costs a row: each resource allows some rate, and the least of them is the model's. It is an upper bound. */
import { figure } from '../measure.ts';
import type { Cost } from './costs.ts';

export const CORES_A_MACHINE = 16;
/** 10 Gbit/s each way, in bytes a nanosecond. */
const NETWORK = 1.25;

/** The limits are in rows a nanosecond. */
function least(limits: Record<string, number>): string {
  const [[bottleneck, limit]] = Object.entries(limits).toSorted(([, a], [, b]) => a - b);
  return `${figure(1000 * limit)}, ${bottleneck}`;
}

export function onThreads({ cpu, mainThread }: Cost, cores: number): string {
  return least({ cores: cores / cpu, coordinator: 1 / mainThread });
}

/** The coordinator and the broker have a machine each. One stream carries all the mail, so the broker counts as one core. */
export function onMachines(
  { coordinator, broker, nodes }: Record<'coordinator' | 'broker' | 'nodes', Cost>,
  machines: number,
): string {
  // Between two nodes half of the parts travel. Between more, nearly all do.
  const traffic = coordinator.sent + nodes.sent * 2 * (1 - 1 / machines);
  return least({
    cores: (machines * CORES_A_MACHINE) / nodes.cpu,
    "nodes' mail": machines / nodes.mainThread,
    coordinator: 1 / coordinator.mainThread,
    broker: (coordinator.sent + nodes.sent) / traffic / broker.cpu,
    network: NETWORK / traffic,
  });
}
