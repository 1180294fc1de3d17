/** PATTERN EXISTS. It takes the quickest way that is exact for the pattern. */
import type { Scope } from '../../scan/scope.ts';
import type { Design } from '../design.ts';
import type { MakeFinder } from '../finder.ts';
import { ALTERNATIVE, MUTE } from '../marks.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';
import type { Bounds } from './diagram.ts';
import { lineageOf } from './lineage.ts';
import { presence, singleRows } from './presence.ts';
import { slidingStates } from './sliding.ts';
import { MAX_STATES, subsetsOf } from './subsets.ts';
import { threadsOf } from './threads.ts';

/** A way to work out the chance that some match ends at a row. */
interface Chances {
  /** In the worlds where the row is true. `object` is its object's first row, and never falls from call to call. */
  givenTrue(row: number, object: number): Bounds;
  tidy?(): void;
}

export function existsFinder(design: Design, scope: Scope): MakeFinder {
  const { syntax, routing, marker, window, having } = design;
  const { bit } = syntax.positives[syntax.positives.length - 1];
  const threads = threadsOf(design);
  // Where a partition's answer is made of those of several keys, none can stop short.
  const isWhole = !syntax.every || routing.keyWidth === routing.routeWidth;
  const precision = (isWhole && scope.settings.precision) || 0;
  const lineage = (log: RowLog) => lineageOf(threads, log, window, precision, isWhole ? having.floor : 0);
  const isPlain = routing.tests.every(({ moment }) => moment === 'row');

  if (syntax.every) {
    const grid = scope.requireTimeline().gridOf(syntax.every);
    const isOneRow = isPlain && syntax.components.length === 1 && syntax.components[0].least === 1;
    return presence(design, grid, bit, (log) => (isOneRow ? singleRows(bit, log) : lineage(log).between));
  }
  const alphabet = isPlain && !routing.checksAgreement && marker.alphabet(MAX_STATES);
  const subsets = alphabet && subsetsOf(threads, alphabet);
  return endings(design, bit, (log) => (subsets ? slidingStates(subsets, log) : lineage(log)));
}

/** An answer for each row that could end a match. `bit` is that of the last component. */
function endings({ window, having: { floor } }: Design, bit: number, chancesOf: (log: RowLog) => Chances): MakeFinder {
  return (log, findings) => {
    const chances = chancesOf(log);
    function read(from: number, to: number): void {
      for (let row = from, object = from; row < to; row++) {
        const marks = log.marksOf(row);
        const probability = log.probabilityOf(row);
        if ((marks & ALTERNATIVE) === 0) object = row;
        if ((marks & (bit | MUTE)) !== bit || probability <= floor) continue;
        log.expire(log.timeOf(row), window);
        const { low, high } = chances.givenTrue(row, object);
        if (probability * high <= floor) continue;
        findings.add(new Run(row, undefined, false, 1), log.timeOf(row), probability * low, probability * high);
      }
    }
    return { read, reach: (now) => log.expire(now, window), tidy: () => chances.tidy?.() };
  };
}
