/** Writes the paper's experiment to a folder: `node dist/examples/copd.js FOLDER [RATE] [SECONDS] [NOISE]`. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BASE, NETWORK, SIGNS, drive } from '../coordinator/apps/bench/workloads/copd.ts';
import { OPTIONS, queryFor, type OptionName } from '../coordinator/apps/bench/workloads/copd-queries.ts';

const [folder = 'copd', rate = '100', seconds = '10', noise = '0.05'] = process.argv.slice(2);
const { trig, truths } = drive({ rate: +rate, seconds: +seconds, noise: +noise });
const files = [
  ['copd.bif', NETWORK],
  ['truth.csv', `person,exacerbation\n${truths.map((truth, person) => `${BASE}person${person},${truth}\n`).join('')}`],
  ...SIGNS.map(({ stream }) => [`${stream}.trig`, trig[BASE + stream]]),
  ...Object.keys(OPTIONS).map((name) => [`${name}.rq`, queryFor(name as OptionName)]),
];
mkdirSync(folder, { recursive: true });
for (const [name, text] of files) writeFileSync(join(folder, name), text);

const streams = SIGNS.map(({ stream }) => `--stream :${stream}=${stream}.trig`).join(' ');
console.log(`In ${folder}, try:\n  manyworlds run option5.rq --network :copd=copd.bif ${streams}`);
