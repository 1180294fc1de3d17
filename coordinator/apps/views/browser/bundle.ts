/** Run by the build. It bundles this folder into dist/, with the licences of the libraries that go with it. */
import { appendFileSync, readFileSync, readdirSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/coordinator/apps/views';
const { metafile } = await build({
  entryPoints: ['coordinator/apps/views/browser/main.ts', 'coordinator/apps/views/browser/style.css'],
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  target: 'es2023',
});

const used = Object.entries(metafile.outputs[`${outdir}/main.js`].inputs).filter(([, each]) => each.bytesInOutput > 0);
const folders = new Set(used.flatMap(([path]) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const licences = [...folders].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.replace(/.*node_modules\//, '')}\n${readFileSync(`${folder}/${name}`, 'utf8')}`),
);
// A browser hashes the script after it has turned every line's end into \n.
appendFileSync(`${outdir}/main.js`, `/*\n${licences.join('\n').replaceAll(/\r|\*\/|</g, '')}*/\n`);
