/** One query for each family, on the rows that its benchmarks use. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Source } from '../../connectors/source.ts';
import type { QueryOptions } from '../../contract/options.ts';
import { BASE, NETWORK, drive } from './workloads/copd.ts';
import { queryFor } from './workloads/copd-queries.ts';
import * as cube from './workloads/cube.ts';
import * as events from './workloads/events.ts';
import * as scores from './workloads/scores.ts';

export interface Trial {
  readonly text: string;
  /** For a query too long to show. */
  readonly title?: string;
  readonly options?: QueryOptions;
  readonly source: Source;
  readonly size: number;
  readonly unit: 'row' | 'quad';
}

/** At a scale of 1, each takes one worker about half a second. Files may go in `folder`. */
export const FAMILIES: Readonly<Record<string, (scale: number, folder: string) => Trial>> = {
  trend(scale) {
    const size = Math.ceil(8e6 * scale);
    return { text: cube.QUERY, source: cube.makeColumns(size), size, unit: 'row' };
  },
  top(scale) {
    const size = Math.ceil(15e6 * scale);
    return { text: scores.slidingQuery(), source: scores.streamOf(size, scores.RANDOM_ORDER), size, unit: 'row' };
  },
  pattern(scale) {
    const size = Math.ceil(2e6 * scale);
    return { text: `${events.QUERY} ${events.FIELDS}`, source: events.eventsOf(size), size, unit: 'row' };
  },
  rdf(scale, folder) {
    // More seconds, not fuller ones: the workers share out the windows.
    const [rate, seconds] = [Math.ceil(1000 * Math.min(1, scale)), Math.ceil(20 * Math.max(1, scale))];
    const files = Object.entries(drive({ rate, seconds, noise: 0.05 }).trig).map(([iri, trig], at) => {
      const path = join(folder, `${at}.trig`);
      writeFileSync(path, trig);
      return [iri, path] as const;
    });
    return {
      text: queryFor('option5'),
      title: "The RSP-QL* paper's option 5: three streams joined, with distributions and a Bayesian network",
      options: { network: { [`${BASE}copd`]: { text: NETWORK } } },
      source: Object.fromEntries(files),
      size: 21 * rate * seconds,
      unit: 'quad',
    };
  },
};
