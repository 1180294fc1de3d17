/** Running the command line on files that a benchmark makes. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/bundle/manyworlds.cjs', import.meta.url));

const folder = mkdtempSync(join(tmpdir(), 'manyworlds-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true }));

export const temporaryPath = (name: string): string => join(folder, name);

/** Runs Node with these arguments, and gives its stdout. */
export function node(...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: 2 ** 29 });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed: ${stderr}`);
  return stdout;
}

/** The most memory that the command line held, in megabytes. On Linux, `maxRSS` would start at this process's own size. */
export function peakMegabytes(...args: string[]): number {
  const report = `import { readFileSync } from 'node:fs';
    import { isMainThread } from 'node:worker_threads';
    const peak = () => process.platform === 'linux' ? /VmHWM:\\s*(\\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] : process.resourceUsage().maxRSS;
    process.on('exit', () => isMainThread && console.log(String(peak())));`;
  const preload = `data:text/javascript,${encodeURIComponent(report)}`;
  return Number(node('--import', preload, CLI, ...args, '--output', temporaryPath('ignored'), '--overwrite')) / 1024;
}
