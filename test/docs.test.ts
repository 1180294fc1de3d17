/**
 * Runs the examples in the README and the docs, page by page in a folder of its own.
 * - A block opened with ```csv name.csv (any language, then a file name) is written to that file.
 * - In a ```console block, each `$ command` is run, and what follows must be its output, stderr included.
 * - A ```js block is run as a module, and its `// → text` comments must be what it prints.
 */
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CLI, folder } from './harness.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const pages = [
  'README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const blocksOf = (page) => [...readFileSync(join(root, page), 'utf8').matchAll(/^```(\w+) ?(\S*)\n(.*?)^```$/gms)];
const isRunnable = ([, language, file]) => !file && ['console', 'js'].includes(language);

test.each(pages.filter((page) => blocksOf(page).some(isRunnable)))('the examples in %s do what it says', (page) => {
  const cwd = join(folder, page);
  mkdirSync(join(cwd, 'node_modules'), { recursive: true });
  symlinkSync(root, join(cwd, 'node_modules/manyworlds'));
  writeFileSync(join(cwd, 'manyworlds'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`);
  chmodSync(join(cwd, 'manyworlds'), 0o755);
  const env = { ...process.env, PATH: `${cwd}:${process.env.PATH}` };
  const run = (command) =>
    spawnSync('bash', ['-c', `{ ${command}\n} 2>&1`], { cwd, env, encoding: 'utf8' }).stdout.trimEnd();

  for (const [, language, file, body] of blocksOf(page)) {
    if (file) writeFileSync(join(cwd, file), body);
    else if (language === 'js') {
      writeFileSync(join(cwd, 'example.mjs'), body);
      expect(run(`"${process.execPath}" example.mjs`), body).toBe(
        [...body.matchAll(/\/\/ → (.*)/g)].map(([, line]) => line).join('\n'),
      );
    } else if (language === 'console') {
      for (const step of body.split(/^\$ /m).slice(1)) {
        const [, command, output] = /^((?:[^'\n\\]|'[^']*'|\\.)*)\n(.*)$/s.exec(step);
        expect(run(command), command).toBe(output.trimEnd());
      }
    }
  }
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const links = [...readFileSync(join(root, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#\s]+)[^)]*\)/g)].map(
    ([, link]) => link,
  );
  for (const link of links) expect(() => readFileSync(join(root, page, '..', link)), link).not.toThrow();
});
