/** `npm run bench` runs every benchmark, and `npm run bench -- trend/duckdb` those whose path starts so. */
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';

const wanted = process.argv.slice(2);
const all = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.bench.ts'),
);
const chosen = all.filter((path) => wanted.length === 0 || wanted.some((start) => path.startsWith(start))).toSorted();
if (chosen.length === 0)
  throw new Error(`No benchmark starts with ${wanted.join(' or ')}. There are ${all.join(', ')}.`);

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const path of chosen) await import(`./${path}`);
