/** `npm start`: a small world with a known truth, and what a threshold and a probability each make of it. */
import { Cluster } from '../coordinator/index.ts';
import { seededRandom } from '../operators/shared/probability/random.ts';
import { grouped } from '../protocol/errors.ts';
import { tableWriter } from '../protocol/formats/output/table.ts';

const DAYS = 60;
const DAY = 86_400_000;

/** Each site's true calls on the first day, their change a day, and how fast its microphone is going dull. */
const SITES = [
  { name: 'lake', calls: 3000, change: 0, dulling: 0.004 },
  { name: 'marsh', calls: 3000, change: 12, dulling: 0.005 },
  { name: 'wood', calls: 3000, change: -10, dulling: 0 },
];

/** A detector that is honest about its doubt: a detection with confidence p is a real call with probability p. */
function detections() {
  const random = seededRandom(1);
  const [time, site, prob]: number[][] = [[], [], []];
  for (let day = 0; day < DAYS; day++) {
    SITES.forEach(({ calls, change, dulling }, code) => {
      for (let real = 0; real < calls + change * day;) {
        const confidence = (0.2 + 0.8 * random()) * (1 - dulling * day);
        real += +(random() < confidence);
        time.push(Date.UTC(2025, 3, 1) + day * DAY);
        site.push(code);
        prob.push(confidence);
      }
    });
  }
  return {
    time: { dates: Float64Array.from(time) },
    site: { codes: Uint8Array.from(site), values: SITES.map(({ name }) => name) },
    prob: Float64Array.from(prob),
  };
}

const cluster = await Cluster.start();
const columns = detections();

async function show(title: string, text: string): Promise<void> {
  const query = await cluster.query(text);
  void query.consume(columns);
  const table = tableWriter({});
  const body = table.write(await query.toArray()) + table.flush();
  console.log(`${title}\n\n${`${text}\n\n${body}`.replaceAll(/^(?=.)/gm, '    ')}`);
}

console.log(`${grouped(columns.prob.length)} made-up bird detections over ${DAYS} days, each with its confidence, on ${cluster.workers} worker threads.
The true change in daily calls: ${SITES.map(({ name, change }) => `${name} ${change > 0 ? '+' : ''}${change}`).join(', ')}.
At the lake and the marsh the microphones are going dull, so the detector grows less sure.\n`);
await show(
  'Count only the confident detections, and every site seems to be in decline:',
  'FROM birds (PROBABILITY 1) TREND COUNT(*) PER 1 day BY site WHERE prob > 0.7\nRETURN site, slope',
);
await show(
  'Keep the doubt, and the truth comes back, with its error:',
  'TREND COUNT(*) PER 1 day BY site\nRETURN site, slope, slope_sd',
);
console.log('Next, your own file: npx manyworlds --help');
await cluster.close();
