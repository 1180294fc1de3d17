/** A real broker and real nodes, on loopback. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/bundle/manyworlds.cjs', import.meta.url));

/** Debian puts it in a folder that is only on root's path. */
export const NATS_SERVER = ['nats-server', '/usr/sbin/nats-server'].find(
  (path) => spawnSync(path, ['-v']).status === 0,
);

export async function until(condition, what = 'a condition') {
  for (const start = Date.now(); !(await condition()); await sleep(20))
    if (Date.now() > start + 90_000) throw new Error(`Gave up waiting for ${what}`);
}

/** Processes that are all stopped together. */
export class Site {
  folder = mkdtempSync(join(tmpdir(), 'manyworlds-nats-'));
  port = -1;
  nodes = [];
  #children = [];

  /** A broker, and this many nodes of one thread each. */
  static async start(nodes, brokerArguments = ['-js']) {
    const site = new Site();
    try {
      await site.startBroker(brokerArguments);
      await Promise.all(Array.from({ length: nodes }, () => site.addNode()));
      return site;
    } catch (error) {
      await site.stop();
      throw error;
    }
  }

  get url() {
    return `nats://127.0.0.1:${this.port}`;
  }

  spawn(command, args, env = {}) {
    const started = spawn(command, args, { env: { ...process.env, ...env } });
    const child = Object.assign(started, {
      out: '',
      said: '',
      closed: once(started, 'close').then(([status]) => status),
    });
    child.stdout.on('data', (text) => (child.out += text));
    child.stderr.on('data', (text) => (child.said += text));
    child.stdin.on('error', () => {});

    child.says = async (pattern) => {
      await until(() => pattern.test(child.said) || child.exitCode !== null, pattern);
      if (!pattern.test(child.said)) throw new Error(`${command} ended before it said ${pattern}: ${child.said}`);
    };
    this.#children.push(child);
    return child;
  }

  /** The command line, with this broker. */
  manyworlds(args, env) {
    return this.spawn(process.execPath, [CLI, ...args, ...(args.includes('--nats') ? [] : ['--nats', this.url])], env);
  }

  /** After the first time, it has the same port and the same data. */
  async startBroker(more = ['-js']) {
    this.broker = this.spawn(NATS_SERVER, ['-a', '127.0.0.1', '-p', String(this.port), '-sd', this.folder, ...more]);
    await this.broker.says(/Server is ready/);
    this.port = Number(/client connections on [\d.]+:(\d+)/.exec(this.broker.said)[1]);
  }

  async addNode(more = [], env) {
    const node = this.manyworlds(['worker', '--workers', '1', ...more], env);
    this.nodes.push(node);
    await node.says(/Joined/);
    return node;
  }

  async stop() {
    for (const child of this.#children) child.kill('SIGKILL');
    await Promise.all(this.#children.map(async ({ closed }) => closed));
    rmSync(this.folder, { recursive: true });
  }
}
