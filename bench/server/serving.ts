/** A server in a process of its own, and a client that costs little. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { Agent, request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { CLI, temporaryPath } from '../command.ts';

export async function serve(nodeOptions: readonly string[] = []) {
  const child = spawn(process.execPath, [
    ...nodeOptions,
    CLI,
    'serve',
    '--port',
    '0',
    '--state',
    mkdtempSync(temporaryPath('server-')),
  ]);
  process.on('exit', () => child.kill('SIGKILL'));
  const [url] = /http\S+/.exec(String(await once(child.stderr, 'data'))) as RegExpExecArray;
  const agent = new Agent({ keepAlive: true });
  const begin = async (method: string, path: string, body?: Uint8Array | string, headers = {}) => {
    const [response] = await once(request(url + path, { method, agent, headers }).end(body), 'response');
    return response as IncomingMessage;
  };
  return {
    async ask(method: string, path: string, body?: Uint8Array | string) {
      const response = await begin(method, path, body);
      const answer = await text(response);
      if (Number(response.statusCode) >= 300) throw new Error(answer);
      return answer && JSON.parse(answer);
    },
    follow: (name: string) => begin('GET', `/queries/${name}/answers`, undefined, { Accept: 'text/event-stream' }),
    async stop() {
      agent.destroy();
      child.kill('SIGKILL');
      await once(child, 'exit');
    },
  };
}
