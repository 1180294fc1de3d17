/** A pattern in one world. There nothing is uncertain, and runs with the same future are one thread. */
import { BLOCKS, FITS, follow, type Barrier, type Stage } from '../automaton.ts';
import type { Condition } from '../conditions.ts';
import type { Design } from '../design.ts';
import { isOfElement, type Mention } from '../mentions.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';

export interface Thread {
  readonly stage: Stage;
  /** Absent before the first row. */
  readonly run: Run | undefined;
  /** True rows that it has passed, and that a negation may forbid once the match is whole. */
  readonly suspects: readonly { readonly barrier: Barrier; readonly row: number }[];
  /** Threads with the same signature have the same future. */
  readonly signature: string;
}

export type Threads = ReturnType<typeof threadsOf>;

type Memory = (run: Run) => unknown;

export function threadsOf({ stages, routing: { tests, checksAgreement } }: Design) {
  /** It is always there, to start a match. */
  const idle: Thread = { stage: stages[0], run: undefined, suspects: [], signature: '' };
  /** For each stage, all that a run's future depends on. */
  const memories = stages.map((stage) => memoriesAt(stage, stages, tests));
  // The `[col]` columns of a match's first row are then compared with those of later rows.
  if (checksAgreement) for (const ofStage of memories) ofStage.push((run) => run.start);

  /** What becomes of a thread when a row is true. `finalRow` is where the match has to end, if that is known. */
  function move(thread: Thread, row: number, marks: number, log: RowLog, finalRow?: number) {
    const { stage, run, suspects } = thread;
    const verdict = stage.judge(log, run, row, marks);
    const threads: Thread[] = [];
    let completes = false;
    if ((verdict & BLOCKS) === 0) {
      const doubts = stage.barriers.filter(({ needsMatch, bits }) => needsMatch && (marks & bits) !== 0);
      if (doubts.length === 0) threads.push(thread);
      else if (finalRow === undefined || !isLastRow(stage))
        threads.push(threadOf(stage, run as Run, [...suspects, ...doubts.map((barrier) => ({ barrier, row }))]));
      else if (!doubts.some(({ test }) => test(log, new Run(finalRow, run, false, 1), row, marks)))
        threads.push(thread);
    }
    if ((verdict & FITS) !== 0) {
      follow(stage, run, row, 1, log, {
        wait: (next, grown) => threads.push(threadOf(next, grown, suspects)),
        complete: (match) =>
          (completes = !suspects.some(({ barrier, row }) => barrier.test(log, match, row, log.marksOf(row)))),
      });
    }
    return { threads, completes };
  }

  function threadOf(stage: Stage, run: Run, suspects: Thread['suspects']): Thread {
    let signature = `${stage.index}`;
    for (const memory of memories[stage.index]) signature += ` ${String(memory(run))}`;
    for (const { row, barrier } of suspects) signature += ` ~${row}:${barrier.bits}`;
    return { stage, run, suspects, signature };
  }

  return { idle, move };
}

/** Whether the one row that a run can take here ends the match. */
export function isLastRow({ longer, onward }: Stage): boolean {
  return !longer && !onward;
}

function memoriesAt({ bound, extendsList }: Stage, stages: readonly Stage[], tests: readonly Condition[]): Memory[] {
  const latest = stages.find(({ component }) => component?.rank === bound)?.component;
  if (!latest) return [];
  const isOpen = extendsList || latest.isLongest;
  const isAhead = ({ subject, moment }: Condition): boolean => {
    if (moment === 'row') return false;
    if (moment === 'match' || subject.rank > bound) return true;
    return subject.rank === bound && (subject.isNegated || (isOpen && moment !== 'first'));
  };
  const memories = tests.filter(isAhead).flatMap((test) =>
    test.mentions
      .filter(({ component }) => !component.isNegated && component.rank <= bound)
      .flatMap((mention): Memory[] => {
        const memory = memoryOf(mention, test);
        return memory ? [(run) => memory(runBefore(run, bound - mention.component.rank))] : [];
      }),
  );
  // Past its least length, a list with no most is no different for being longer.
  const cap = latest.most === Infinity ? latest.least : Infinity;
  return isOpen ? [...memories, (run) => Math.min(run.count, cap)] : memories;
}

function memoryOf(mention: Mention, { subject, moment }: Condition): Memory | undefined {
  const { part, component } = mention;
  if (isOfElement(mention) && (component !== subject || moment === 'closing'))
    return (run) => run.path(run.count).map(({ row }) => row);
  if (part === 'each') return undefined;
  if (part === 'all' || part === 'soFar') return (run) => run.totals;
  return (run) => (part === 'length' ? run.count : part === 'first' ? run.head : run.row);
}

function runBefore(run: Run, components: number): Run {
  return components === 0 ? run : runBefore(run.earlier as Run, components - 1);
}
