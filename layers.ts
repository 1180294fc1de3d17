/** Run by the linter. A file may import from its own layer, and from those that stand before it here. */
import { readFileSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';

const within = (folder: string, names: string): string[] => names.split(' ').map((name) => `${folder}/${name}`);

/** A file is in the layer with the longest name that its path starts with. */
const LAYERS = [
  ...within('protocol', 'errors program documents columns/ time/ terms/ language/ language/sparql/'),
  ...within('protocol/formats', 'values/ memory/ text/ csv/ json/ arrow/ parquet/ output/'),
  ...within('protocol', 'formats/ formats/rdf/'),
  ...within('operators/shared', 'probability/ windows/ keys/'),
  ...within('operators', 'shared/ expressions/ scan/ operator statement bayes/ trend/ top/ pattern/ rdf/'),
  ...within('operators', 'verbs plan/ index'),
  'workers/',
  ...within('coordinator', 'waiting/ contract/ checkpoint/ connectors/ cluster/ cluster/nats/ connectors/nats/'),
  ...within('coordinator', 'runtime/ api/ index apps/views/ apps/server/ apps/bench/ apps/cli/'),
];

const RUNTIME = /^(workers|coordinator\/(runtime|checkpoint|cluster))\//;
const VERBS_AND_FORMATS = /trend|drill|\btop\b|pattern|select|sparql|rsp-ql|rdf|csv|ndjson|parquet|\barrow/i;

function layerOf(path: string): number {
  const [longest] = LAYERS.filter((layer) => path.startsWith(layer)).toSorted((a, b) => b.length - a.length);
  return LAYERS.indexOf(longest);
}

function breachesIn(path: string): string[] {
  const own = layerOf(path);
  if (own < 0) return [`${path} is in no layer. Add its folder to layers.ts.`];
  const text = readFileSync(path, 'utf8');
  const name = RUNTIME.test(path) && VERBS_AND_FORMATS.exec(text)?.[0];
  if (name) return [`${path} is part of the runtime, which may not know of ${name}.`];
  return [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)]
    .map(([, relative]) => posix.join(posix.dirname(path), relative))
    .filter((imported) => layerOf(imported) > own)
    .map((imported) => `${path} may not import ${imported}, which is in a later layer.`);
}

const breaches = ['protocol', 'operators', 'workers', 'coordinator']
  .flatMap((top) => readdirSync(top, { recursive: true, encoding: 'utf8' }).map((name) => `${top}/${name}`))
  .map((path) => path.replaceAll('\\', '/'))
  .filter((path) => path.endsWith('.ts'))
  .flatMap(breachesIn);
for (const breach of breaches) console.error(breach);
process.exitCode = breaches.length > 0 ? 1 : 0;
