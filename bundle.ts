/**
 * Run by the build, after tsc. Parsing and compiling our modules would take each thread a tenth of a second, so the command
 * line and the workers start from bundles, with V8's bytecode beside them.
 * Unlike esbuild, Rolldown leaves a module's constants `const`, which V8 needs to compile them into the hot loops.
 */
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { build } from 'rolldown';
import { withoutArrayPatterns } from './destructuring.ts';
import { bytecodePath, scriptOf } from './workers/bytecode.ts';

const FOLDER = 'dist/bundle';
/** The small libraries whose loading would hold up a run. The others stay where npm puts them. */
const LIBRARIES = ['protobufjs', 'long', 'comlink', 'fastest-levenshtein', 'piscina', 'hyparquet'];

const isBundled = (path: string): boolean =>
  path.startsWith('.') ||
  isAbsolute(path) ||
  path === '#messages' ||
  LIBRARIES.some((name) => `${path}/`.startsWith(`${name}/`));

const common = { platform: 'node', external: (path: string) => !isBundled(path) } as const;
const output = { format: 'cjs', strict: true, comments: false, entryFileNames: '[name].cjs' } as const;

/** A group is some modules with all that they import. What is loaded on demand, such as a verb, stays apart. */
async function bundle(folder: string, input: Record<string, string>, groups: Record<string, RegExp>): Promise<void> {
  // A script that is made from bytecode cannot import. And piscina has to find its own entry.
  const transform = (code: string): string =>
    code.replace('await import(url)', 'await importModule(url)').replace("'worker.js'", "'../worker.cjs'");
  await build({
    ...common,
    input,
    plugins: [{ name: 'bytecode', transform, renderChunk: withoutArrayPatterns }],
    output: {
      ...output,
      dir: `${FOLDER}/${folder}`,
      chunkFileNames: '[name].cjs',
      dynamicImportInCjs: false,
      codeSplitting: { groups: Object.entries(groups).map(([name, test]) => ({ name, test })) },
    },
  });
  for (const name of readdirSync(`${FOLDER}/${folder}`)) saveBytecode(`${FOLDER}/${folder}/${name}`);
  for (const name of Object.keys(input)) {
    const start = `module.exports = require('./bytecode.cjs').load(__dirname + '/${folder}/${name}.cjs');`;
    writeFileSync(`${FOLDER}/${name}.cjs`, `#!/usr/bin/env node\n${start}\n`, { mode: 0o755 });
  }
}

/** Of every function. The flag is put back first, since V8 takes no bytecode that was saved under other flags. */
function saveBytecode(path: string): void {
  setFlagsFromString('--no-lazy');
  const script = scriptOf(path);
  setFlagsFromString('--lazy');
  writeFileSync(bytecodePath(path), script.createCachedData());
}

rmSync(FOLDER, { recursive: true, force: true });
await bundle(
  'cli',
  { manyworlds: './coordinator/apps/cli/main.ts' },
  {
    start: /(cli.arguments|cli.run|cluster.thread)\.ts$/,
    engine: /(runtime.job|api.query|resources|key-table|key-groups)\.ts$/,
  },
);
await bundle(
  'workers',
  { thread: './workers/thread.ts', 'task-slot': './workers/task-slot.ts' },
  { engine: /(workers.host|workers.ports|key-table|key-groups)\.ts$/ },
);
for (const input of ['./workers/bytecode.ts', './node_modules/piscina/dist/worker.js'])
  await build({ ...common, input, output: { ...output, dir: FOLDER } });

const licences = LIBRARIES.map((name) => {
  const file = readdirSync(`node_modules/${name}`).find((each) => /^licen[cs]e/i.test(each));
  return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, 'utf8')}`;
});
writeFileSync(`${FOLDER}/LICENSES`, licences.join('\n\n'));
