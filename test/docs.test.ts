/**
 * Runs the examples in the README and the docs, page by page in a folder of its own.
 * - A block opened with ```csv name.csv (any language, then a file name) is written to that file. A ```diff block adds
 *   its + lines to the file, after its first line.
 * - In a ```console block, each `$ command` is run, and what follows must be its output, stderr included. One that ends
 *   in `&` is a server: it is left running once it has said something. There, … stands for anything. Ports 8080 and
 *   4222 stand for a free one.
 * - A ```js block is run as a module, and its `// → text` comments must be what it prints.
 * - A ```sh block sets the project up, which would take too long here: its commands must be ones that CI runs.
 * - A page that writes under operators/ gets a copy of the source, which is built before its first command.
 */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, NODES, folder } from './harness.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const read = (...path) => readFileSync(join(...path), 'utf8');
const pages = [
  ...readdirSync(root).filter((name) => name.endsWith('.md')),
  ...readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? [`docs/${name}`] : [])),
];
const blocksOf = (page) =>
  [...read(root, page).matchAll(/^```(\w+) ?(\S*)\n(.*?)^```$/gms)].map(([, language, file, body]) => ({
    language,
    file,
    body,
  }));
const isRunnable = ({ language, file }) => !file && ['console', 'js'].includes(language);
const isSource = ({ file }) => file.startsWith('operators/');

function write(cwd, { language, file, body }) {
  const path = join(cwd, file);
  mkdirSync(dirname(path), { recursive: true });
  if (language !== 'diff') return writeFileSync(path, body);
  const lines = body.split(/(?<=\n)/).map((line) => line.slice(1));
  expect(read(path)).toContain(lines[0]);
  writeFileSync(path, read(path).replace(lines[0], lines.join('')));
}

/** Gives the command line that the page's commands are to use. */
function prepare(cwd, changesSource) {
  mkdirSync(changesSource ? cwd : join(cwd, 'node_modules'), { recursive: true });
  if (!changesSource) {
    symlinkSync(root, join(cwd, 'node_modules/manyworlds'));
    symlinkSync(join(root, 'node_modules/@nats-io'), join(cwd, 'node_modules/@nats-io'));
    return CLI;
  }
  for (const name of [
    'protocol',
    'operators',
    'workers',
    'coordinator',
    'dist',
    'package.json',
    'tsconfig.json',
    'bundle.ts',
    'destructuring.ts',
  ])
    cpSync(join(root, name), join(cwd, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(cwd, 'node_modules'));
  return join(cwd, relative(root, CLI));
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const patternOf = (text) =>
  new RegExp(
    `^${text
      .trimEnd()
      .replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replaceAll('…', '.*')}$`,
    's',
  );

/** Gives the first thing that it says. */
async function leaveRunning(command, options) {
  const server = spawn('bash', ['-c', `exec ${command} 2>&1`], options);
  const exit = once(server, 'exit');
  onTestFinished(() => (server.kill(), exit.then(() => {})));
  return String((await once(server.stdout, 'data'))[0]).trimEnd();
}

test.each(
  pages.filter((page) => blocksOf(page).some(isRunnable) && (NODES || !read(root, page).includes('$ nats-server'))),
)('the examples in %s do what it says', async (page) => {
  const cwd = join(folder, page);
  const changesSource = blocksOf(page).some(isSource);
  const cli = prepare(cwd, changesSource);
  writeFileSync(join(cwd, 'manyworlds'), `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`, { mode: 0o755 });
  const options = { cwd, env: { ...process.env, PATH: `${cwd}:${process.env.PATH}:/usr/sbin`, no_proxy: 'localhost' } };
  const run = (command) => String(spawnSync('bash', ['-c', `{ ${command}\n} 2>&1`], options).stdout).trimEnd();
  const port = await freePort();

  if (changesSource) {
    for (const block of blocksOf(page)) if (block.file) write(cwd, block);
    expect(run('node_modules/.bin/tsc && node_modules/.bin/tsx bundle.ts')).toBe('');
  }
  for (const block of blocksOf(page).filter(({ file }) => !(file && changesSource))) {
    const { language, file } = block;
    const body = block.body.replaceAll(/\b(8080|4222)\b/g, port);
    if (file) write(cwd, block);
    else if (language === 'js') {
      writeFileSync(join(cwd, 'example.mjs'), body);
      const printed = [...body.matchAll(/\/\/ → (.*)/g)].map(([, line]) => line);
      expect(run(`"${process.execPath}" example.mjs`), body).toBe(printed.join('\n'));
    } else if (language === 'console') {
      for (const step of body.split(/^\$ /m).slice(1)) {
        const [, command, output] = /^((?:[^'\n\\]|'[^']*'|\\.)*)\n(.*)$/s.exec(step);
        if (command.endsWith(' &'))
          expect(await leaveRunning(command.slice(0, -2), options), command).toMatch(patternOf(output));
        else expect(run(command), command).toBe(output.trimEnd());
      }
    }
  }
});

test.each(pages)('no example in %s is left unrun', (page) => {
  const scripts = read(root, '.ci/run') + read(root, '.ci/install-check');
  for (const { language, body } of blocksOf(page).filter((block) => !block.file && !isRunnable(block))) {
    expect(language, body).toBe('sh');
    for (const line of body.trimEnd().split('\n')) expect(scripts).toContain(line.replace(/ *#.*/, ''));
  }
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  for (const [, path, anchor] of read(root, page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)) {
    const target = join(root, path ? join(page, '..', path) : page);
    const text = path.endsWith('/') ? readdirSync(target).join() : read(target);
    const slugOf = (heading) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-');
    if (anchor) expect([...text.matchAll(/^#+ (.*)/gm)].map(([, heading]) => slugOf(heading))).toContain(anchor);
  }
});
