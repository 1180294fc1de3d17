/** What a line through readings that may not be there costs, for a cell of each size. */
import { figure, printTable, race, scaled } from '../measure.ts';
import { answersOf, cellsWithTrends, withCluster } from './cells.ts';

const CELLS = scaled(100);
const SIZES = [10, 30, 100, 1000];
const PLAIN = 'TREND value PER 1 BY a';

await withCluster(0, async (cluster) => {
  const lines = [['The sketch'], ['With CONF, shown']];
  for (const size of SIZES) {
    const columns = cellsWithTrends(CELLS, size);
    const times = await race({
      plain: () => answersOf(cluster, PLAIN, columns),
      shown: () => answersOf(cluster, `${PLAIN} HAVING CONF(slope > 0) >= 0`, columns),
    });
    [times.plain, times.shown].forEach((time, at) => lines[at].push(figure(time / CELLS)));
  }
  printTable('Doubtful readings, in ms a cell', ['Readings', ...SIZES.map(figure)], lines);
});
