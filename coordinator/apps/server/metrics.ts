/** Prometheus's text format. Its only labels are numbers and the names of queries, which need no escaping. */
import type { ClusterStats } from '../../api/cluster.ts';
import type { Intake } from './guards.ts';
import type { StandingQuery } from './standing-query.ts';

type Sample = readonly [labels: string, value: number | undefined];

function metric(name: string, help: string, samples: readonly Sample[]): string {
  const lines = [
    `# HELP manyworlds_${name} ${help}`,
    `# TYPE manyworlds_${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`,
    ...samples.flatMap(([labels, value]) => (Number.isFinite(value) ? `manyworlds_${name}${labels} ${value}` : [])),
  ];
  return `${lines.join('\n')}\n`;
}

function lagSeconds({ job }: StandingQuery): number | undefined {
  const latest = job?.saved?.sources[0].clock.span.last;
  return job?.plan?.scope.timeline?.isDated && latest !== undefined ? (Date.now() - latest) / 1000 : undefined;
}

export function metricsOf(queries: readonly StandingQuery[], { workers }: ClusterStats, intake: Intake): string {
  const each = (measure: (query: StandingQuery) => number | undefined): Sample[] =>
    queries.map((query) => [`{query="${query.name}"}`, measure(query)]);
  const table: [string, string, Sample[]][] = [
    [
      'query_up',
      '0 if the query has failed, or could not use the last body.',
      each((query) => +!(query.failure ?? query.misfit)),
    ],
    ['rows_total', 'Rows read.', each(({ stats }) => stats.rows)],
    ['late_rows_total', 'Rows left out for being late.', each(({ stats }) => stats.late)],
    [
      'skipped_rows_total',
      'Rows that were unreadable, or lacked a value.',
      each(({ stats }) => stats.unreadable + stats.missing),
    ],
    ['answers_total', 'Answers given.', each(({ answers }) => answers.count)],
    ['lag_seconds', 'Since the latest time in the last checkpoint.', each(lagSeconds)],
    [
      'state_bytes',
      'The size of the state in the last checkpoint.',
      each(({ job }) => job?.saved?.keyGroups.flat().reduce((sum, { length }) => sum + length, 0) ?? 0),
    ],
    ['waiting_bytes', 'Of bodies that have yet to be answered.', [['', intake.bytes]]],
    ['refused_requests_total', 'Requests answered with 429.', [['', intake.refused]]],
    [
      'worker_busy_seconds_total',
      'Time spent working.',
      workers.map(({ busySeconds }, at) => [`{worker="${at}"}`, busySeconds]),
    ],
    ['resident_bytes', 'The memory of the whole process.', [['', process.memoryUsage.rss()]]],
  ];
  return table.map((row) => metric(...row)).join('');
}
