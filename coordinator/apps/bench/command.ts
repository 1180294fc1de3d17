/** `manyworlds bench`: how each family's speed grows with the workers, on this machine. */
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { KEY_GROUPS } from '../../../operators/shared/keys/key-groups.ts';
import { UsageError, didYouMean, errorFrom, plural, quoted } from '../../../protocol/errors.ts';
import { FAMILIES, type Trial } from './families.ts';
import { timings, workerCounts, type Timing } from './scaling.ts';

const USAGE = `manyworlds bench [${Object.keys(FAMILIES).join(' | ')} ...] [--workers N] [--scale X] [--format table|ndjson]`;
const MOST_SCALE = 16;
const BAR_WIDTH = 40;

function parse(args: string[]) {
  const options = { workers: { type: 'string' }, scale: { type: 'string' }, format: { type: 'string' } } as const;
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(`${errorFrom(error).message.split(/\.\s/)[0]}. Write ${USAGE}.`);
  }
}

function settingsFrom(args: string[]): { names: string[]; most: number; scale: number; isDrawn: boolean } {
  const { values, positionals } = parse(args);
  const known = Object.keys(FAMILIES);
  const names = positionals.length > 0 ? positionals.map((name) => name.toLowerCase()) : known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`There is no family ${quoted(unknown)}. ${didYouMean(unknown, known)}Write ${USAGE}.`);
  const most = Number(values.workers ?? Math.min(availableParallelism(), KEY_GROUPS));
  if (!Number.isInteger(most) || most < 1 || most > KEY_GROUPS)
    throw new UsageError(`--workers must be a whole number from 1 to ${KEY_GROUPS}, not ${quoted(values.workers)}.`);
  // Many workers need more rows, or their runs would be too short to time.
  const usual = Math.min(4, Math.max(1, most / 4));
  const scale = usual * Number(values.scale ?? 1);
  if (!(scale > 0 && scale <= MOST_SCALE))
    throw new UsageError(`--scale must be above 0 and at most ${MOST_SCALE / usual}, not ${quoted(values.scale)}.`);
  const { format = 'table' } = values;
  if (format !== 'table' && format !== 'ndjson')
    throw new UsageError(`--format must be table or ndjson, not ${quoted(format)}.`);
  return { names, most, scale, isDrawn: format === 'table' };
}

/** The bar is the speed-up, and the dots go on to where a perfect one would end. */
function lineOf({ workers, seconds, speedUp }: Timing, { size, unit }: Trial, most: number): string {
  const widthOf = (ratio: number): number => Math.max(1, Math.round((BAR_WIDTH * ratio) / most));
  const bar = '█'.repeat(widthOf(speedUp)).padEnd(widthOf(workers), '·');
  const rate = `${(size / seconds / 1e6).toPrecision(3)} M ${unit}s/s`;
  return `${plural(workers, 'worker').padEnd(11)} ${rate.padStart(15)} ${speedUp.toFixed(2).padStart(6)}×  ${bar}`;
}

export async function bench(args: string[]): Promise<void> {
  const { names, most, scale, isDrawn } = settingsFrom(args);
  const folder = mkdtempSync(join(tmpdir(), 'manyworlds-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  process.once('SIGINT', () => process.exit(130)).once('SIGTERM', () => process.exit(143));
  // A reader that has gone, such as `head`, has seen enough.
  process.stdout.on('error', () => process.exit());
  if (isDrawn)
    console.log(
      `${plural(availableParallelism(), 'core')} of ${cpus().at(0)?.model ?? 'some CPU'}, Node ${process.version}`,
    );
  for (const family of names) {
    const trial = FAMILIES[family](scale, folder);
    if (isDrawn) console.log(`\n${trial.title ?? trial.text}\non ${plural(trial.size, trial.unit)}\n`);
    for await (const timing of timings(trial, workerCounts(most))) {
      const { workers, answers, seconds, speedUp } = timing;
      const figures = { family, workers, rows: trial.size, answers, seconds, speed_up: speedUp };
      console.log(isDrawn ? `  ${lineOf(timing, trial, most)}` : JSON.stringify(figures));
    }
  }
  if (isDrawn && most > 1)
    console.log('\nThe answers were the same on every number of workers. The dots lead to a perfect speed-up.');
}
