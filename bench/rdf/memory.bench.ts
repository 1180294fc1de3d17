/** The command line's peak memory as the streams get longer. Every event brings new terms. */
import { writeFileSync } from 'node:fs';
import { NETWORK, drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { queryFor } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { peakMegabytes, temporaryPath } from '../command.ts';
import { figure, printTable, scaled } from '../measure.ts';
import { filesOf } from './copd.ts';

const RATE = scaled(1000);
const HEAP_MB = 96;
writeFileSync(temporaryPath('copd.bif'), NETWORK);

/** Garbage then has no room to pile up, and a leak ends the run. */
function withSmallHeaps(run: () => number): number {
  const { NODE_OPTIONS: usual = '' } = process.env;
  process.env.NODE_OPTIONS = `${usual} --max-old-space-size=${HEAP_MB}`;
  const result = run();
  process.env.NODE_OPTIONS = usual;
  return result;
}

const rows = [30, 90, 270].map((seconds) => {
  const files = Object.entries(filesOf(drive({ rate: RATE, seconds, noise: 0.05 }), 'memory'));
  const inputs = [
    ...files.flatMap(([iri, path]) => ['--stream', `${iri}=${path}`]),
    '--network',
    `:copd=${temporaryPath('copd.bif')}`,
  ];
  const peak = (): number => peakMegabytes('run', '-e', queryFor('option5'), '--workers', '2', ...inputs);
  return [21 * RATE * seconds, peak(), withSmallHeaps(peak)].map(figure);
});
printTable('Option 5 from the command line, on two workers', ['Quads', 'Peak MB', `With heaps of ${HEAP_MB} MB`], rows);
