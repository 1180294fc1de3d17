/** What each process spends on a query, as Linux counts it. */
import { readFileSync, readdirSync } from 'node:fs';

/** In nanoseconds of CPU, and bytes written to sockets. */
export interface Cost {
  readonly cpu: number;
  readonly mainThread: number;
  readonly sent: number;
}

function spentBy(pid: number): Cost {
  const read = (path: string): string => readFileSync(`/proc/${pid}/${path}`, 'utf8');
  const cpuOf = (thread: string | number): number => parseInt(read(`task/${thread}/schedstat`));
  return {
    cpu: readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + cpuOf(thread), 0),
    mainThread: cpuOf(pid),
    sent: Number(/wchar: (\d+)/.exec(read('io'))?.[1]),
  };
}

/** For each role, what its processes together spend on each of that many rows during `work`. */
export async function costsOf<Role extends string>(
  roles: Record<Role, number[]>,
  rows: number,
  work: () => Promise<unknown>,
): Promise<Record<Role, Cost>> {
  const all = Object.entries<number[]>(roles).map(([role, pids]) => ({ role, pids, before: pids.map(spentBy) }));
  await work();
  const entries = all.map(({ role, pids, before }) => {
    const after = pids.map(spentBy);
    const share = (name: keyof Cost): number =>
      after.reduce((sum, cost, at) => sum + cost[name] - before[at][name], 0) / rows;
    return [role, { cpu: share('cpu'), mainThread: share('mainThread'), sent: share('sent') }];
  });
  return Object.fromEntries(entries) as Record<Role, Cost>;
}
