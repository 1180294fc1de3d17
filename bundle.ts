/**
 * Run by the build, after tsc. Node takes about a millisecond to load a module, and every thread needs over a hundred,
 * so the entries of the command line and of a worker are replaced by bundles.
 * Unlike esbuild, Rolldown leaves a module's constants `const`, which V8 needs to compile them into the hot loops.
 */
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

/** The small libraries that every thread loads. The others stay where npm puts them. */
const LIBRARIES = ['protobufjs', 'long', 'comlink', 'fastest-levenshtein'];

const isBundled = (path: string): boolean =>
  path.startsWith('.') ||
  isAbsolute(path) ||
  path === '#messages' ||
  LIBRARIES.some((name) => `${path}/`.startsWith(`${name}/`));

/** A group is some modules with all that they import. What is loaded on demand, such as a verb, stays apart. */
async function bundle(entries: string[], folder: string, groups: Record<string, RegExp>): Promise<void> {
  await build({
    input: Object.fromEntries(entries.map((entry) => [entry, `./${entry}.ts`])),
    platform: 'node',
    external: (path) => !isBundled(path),
    output: {
      dir: 'dist',
      chunkFileNames: `bundle/${folder}/[name].js`,
      comments: false,
      codeSplitting: { groups: Object.entries(groups).map(([name, test]) => ({ name, test })) },
    },
  });
}

rmSync('dist/bundle', { recursive: true, force: true });
await bundle(['workers/thread', 'workers/task-slot'], 'thread', { engine: /workers.(host|ports)\.ts$/ });
await bundle(['coordinator/apps/cli/main'], 'cli', {
  start: /coordinator.apps.cli.(arguments|run)\.ts$/,
  engine: /coordinator.(runtime.job|api.query|connectors.resources)\.ts$/,
});

const licences = LIBRARIES.map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, 'utf8')}`;
});
writeFileSync('dist/bundle/LICENSES', licences.join('\n\n'));
