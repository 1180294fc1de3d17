/** A real server in a process of its own, and a client for it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { CLI, folder } from '../harness.ts';

const children = [];
afterAll(() => children.forEach((child) => child.kill('SIGKILL')));

export const newState = () => mkdtempSync(join(folder, 'server-'));

const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export async function serve(state = newState(), { workers = 0, args = [], env = {} } = {}) {
  const command = [
    CLI,
    'serve',
    '--port',
    '0',
    '--state',
    state,
    ...(workers === null ? [] : ['--workers', String(workers)]),
    ...args,
  ];
  const child = spawn(process.execPath, command, { env: { ...process.env, ...env } });
  children.push(child);
  const exited = once(child, 'exit');
  let said = '';
  const url: string = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      const found = /Listening on (\S+)/.exec((said += text));
      if (found) resolve(found[1]);
    });
    child.on('close', () => reject(new Error(said)));
  });
  const ask = async (method, path, body?, headers = {}) => {
    const response = await fetch(url + path, { method, body, headers });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.startsWith('application/json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  };
  return {
    url,
    state,
    ask,
    put: (name, text) => ask('PUT', `/queries/${name}`, text),
    post: (stream, body, key?) =>
      ask('POST', `/streams/${encodeURIComponent(stream)}`, body, key ? { 'Idempotency-Key': key } : {}),
    get: async (path) => (await ask('GET', path)).body,
    answers: async (name, search = '') => jsonLines((await ask('GET', `/queries/${name}/answers${search}`)).body),
    async stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
    /** Gives a function that waits for that many more events, or for the end. */
    async follow(name, headers = {}) {
      const response = await fetch(`${url}/queries/${name}/answers`, {
        headers: { Accept: 'text/event-stream', ...headers },
      });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      let text = '';
      return async (count) => {
        const found = () => [...text.matchAll(/^id: (\d+)\ndata: (.*)\n\n/gm)].slice(0, count);
        for (let read; found().length < count && !(read = await reader.read()).done;) text += read.value;
        const events = found();
        if (events.length > 0) text = text.slice(events.at(-1).index + events.at(-1)[0].length);
        return events.map(([, id, data]) => [Number(id), JSON.parse(data)]);
      };
    },
  };
}
