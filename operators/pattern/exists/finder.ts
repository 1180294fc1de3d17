/** Chooses the quickest way that is exact for a pattern. */
import type { Scope } from '../../scan/scope.ts';
import type { Stage } from '../automaton.ts';
import type { Finder, Findings } from '../finder.ts';
import type { Marker } from '../marker.ts';
import type { Routing } from '../routing.ts';
import type { RowLog } from '../row-log.ts';
import type { PatternSyntax } from '../syntax.ts';
import type { Window } from '../window.ts';
import { Endings } from './endings.ts';
import { Lineage } from './lineage.ts';
import { Presence, SingleRows } from './presence.ts';
import { SlidingStates } from './sliding.ts';
import { MAX_STATES, subsetsOf } from './subsets.ts';
import { Threads } from './threads.ts';

interface Compiled {
  readonly syntax: PatternSyntax;
  readonly routing: Routing;
  readonly stages: readonly Stage[];
  readonly marker: Marker;
  readonly window: Window;
  readonly floor: number;
}

export function existsFinder(compiled: Compiled, scope: Scope): (log: RowLog, findings: Findings) => Finder {
  const { syntax, routing, stages, marker, window, floor } = compiled;
  const { tests, checksAgreement } = routing;
  const { bit } = syntax.positives[syntax.positives.length - 1];
  const threads = new Threads(stages, tests, checksAgreement);
  // Where a partition's answer is made of those of several keys, none can stop short.
  const isWhole = !syntax.every || routing.keyWidth === routing.routeWidth;
  const precision = (isWhole && scope.settings.precision) || 0;
  const lineageOf = (log: RowLog): Lineage => new Lineage(threads, log, window, precision, isWhole ? floor : 0);
  const isPlain = tests.every(({ moment }) => moment === 'row');

  if (syntax.every) {
    const periods = {
      grid: scope.requireTimeline().gridOf(syntax.every),
      bit,
      window,
      partitionWidth: routing.routeWidth,
    };
    const isOneRow = isPlain && syntax.components.length === 1 && syntax.components[0].least === 1;
    return (log, findings) =>
      new Presence(periods, isOneRow ? new SingleRows(bit, log) : lineageOf(log), log, findings);
  }
  const alphabet = isPlain && !checksAgreement && marker.alphabet(MAX_STATES);
  const subsets = alphabet && subsetsOf(threads, alphabet);
  return (log, findings) =>
    new Endings(bit, window, floor, subsets ? new SlidingStates(subsets, log) : lineageOf(log), log, findings);
}
