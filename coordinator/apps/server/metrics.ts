/** Prometheus's text format. Its only labels are numbers and the names of queries, which need no escaping. */
import type { ClusterStats } from '../../api/cluster.ts';
import { lengthOf } from '../../connectors/pieces.ts';
import type { Intake } from './guards.ts';
import type { StandingQuery } from './standing-query.ts';

type Sample = readonly [labels: string, value: number | undefined];

function metric(name: string, help: string, samples: readonly Sample[]): string {
  const type = name.endsWith('_total') ? 'counter' : 'gauge';
  const known = samples.filter(([, value]) => Number.isFinite(value));
  const lines = known.map(([labels, value]) => `manyworlds_${name}${labels} ${value}\n`);
  return `# HELP manyworlds_${name} ${help}\n# TYPE manyworlds_${name} ${type}\n${lines.join('')}`;
}

function lagSeconds({ job }: StandingQuery): number | undefined {
  const latest = job?.saved?.sources[0].clock.span.last;
  return job?.plan?.scope.timeline?.isDated && latest !== undefined ? (Date.now() - latest) / 1000 : undefined;
}

const stateBytes = ({ job }: StandingQuery): number => lengthOf(job?.saved?.keyGroups.flat() ?? []);
const skippedRows = ({ stats }: StandingQuery): number => stats.unreadable + stats.missing;
const isUp = ({ failure, misfit }: StandingQuery): number => +!(failure ?? misfit);

export function metricsOf(queries: readonly StandingQuery[], { workers }: ClusterStats, intake: Intake): string {
  const perQuery = (name: string, help: string, measure: (query: StandingQuery) => number | undefined): string => {
    const samples = queries.map((query): Sample => [`{query="${query.name}"}`, measure(query)]);
    return metric(name, help, samples);
  };
  const busy = workers.map(({ busySeconds }, at): Sample => [`{worker="${at}"}`, busySeconds]);
  return [
    perQuery('query_up', '0 if the query has failed, or could not use the last body.', isUp),
    perQuery('rows_total', 'Rows read.', ({ stats }) => stats.rows),
    perQuery('late_rows_total', 'Rows left out for being late.', ({ stats }) => stats.late),
    perQuery('skipped_rows_total', 'Rows that were unreadable, or lacked a value.', skippedRows),
    perQuery('answers_total', 'Answers given.', ({ answers }) => answers.count),
    perQuery('lag_seconds', 'Since the latest time in the last checkpoint.', lagSeconds),
    perQuery('state_bytes', 'The size of the state in the last checkpoint.', stateBytes),
    metric('waiting_bytes', 'Of bodies that have yet to be answered.', [['', intake.bytes]]),
    metric('refused_requests_total', 'Requests answered with 429.', [['', intake.refused]]),
    metric('worker_busy_seconds_total', 'Time spent working.', busy),
    metric('resident_bytes', 'The memory of the whole process.', [['', process.memoryUsage.rss()]]),
  ].join('');
}
