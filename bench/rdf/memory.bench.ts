/** The command line's peak memory as the streams get longer. Every event brings new terms. */
import { writeFileSync } from 'node:fs';
import { NETWORK, drive } from '../../coordinator/bench/workloads/copd.ts';
import { queryFor } from '../../coordinator/bench/workloads/copd-queries.ts';
import { peakMegabytes, temporaryPath } from '../command.ts';
import { figure, printTable, scaled } from '../measure.ts';
import { filesOf } from './copd.ts';

const RATE = scaled(1000);
writeFileSync(temporaryPath('copd.bif'), NETWORK);

const rows = [10, 30, 90, 270].map((seconds) => {
  const files = Object.entries(filesOf(drive({ rate: RATE, seconds, noise: 0.05 }), 'memory'));
  const inputs = [
    ...files.flatMap(([iri, path]) => ['--stream', `${iri}=${path}`]),
    '--network',
    `:copd=${temporaryPath('copd.bif')}`,
  ];
  const peak = peakMegabytes('run', '-e', queryFor('option5'), '--workers', '2', ...inputs);
  return [21 * RATE * seconds, peak].map(figure);
});
printTable('Option 5 from the command line, on two workers', ['Quads', 'Peak MB'], rows);
