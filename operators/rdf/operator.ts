/** RSP-QL* as an operator. Its rows are the streams' elements, and its keys are the evaluations that see them. */
import { takeNumbers } from '../../protocol/columns/arrays.ts';
import { Records } from '../../protocol/columns/records.ts';
import { plural } from '../../protocol/errors.ts';
import { ElementRows, gatherElements, type ElementsInput } from '../../protocol/formats/rdf/elements.ts';
import { variablesIn, type Query } from '../../protocol/language/sparql/algebra.ts';
import { unboundIn } from '../../protocol/language/sparql/scoping.ts';
import { lengthOf, textFromLength, type Duration } from '../../protocol/time/durations.ts';
import type { Operator } from '../operator.ts';
import type { RowReader } from '../scan/row-reader.ts';
import type { Scope } from '../scan/scope.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { Analysis, Setup } from './analysis.ts';
import { checkAnnotations } from './annotations.ts';
import { resultsOf, type Chunk } from './results.ts';
import { LANES, lanesOf, scheduleOf } from './schedule.ts';
import { rowsWhere } from './solutions.ts';
import { streamState, type Part, type Snapshot } from './state.ts';

const spell = (duration: Duration): string => textFromLength(lengthOf(duration), true);
const REPORTS = {
  RSTREAM: 'all its solutions',
  ISTREAM: 'the solutions that are new',
  DSTREAM: 'the solutions that have gone',
};

export function explanationOf({ form, every, reports, windows, streams }: Query): string[] {
  if (!every) return [`This ${form} query has no window, so it runs once, on the static data.`];
  return [
    `This ${form} query runs every ${spell(every)}, and reports ${REPORTS[reports]}.`,
    ...windows.map(
      ({ name, stream, range, step }) =>
        `<${name}> holds ${spell(range)} of <${streams[stream]}>, and moves every ${spell(step)}.`,
    ),
  ];
}

export function remarksOn({ select, template, names }: Query): string[] {
  const unfilled = template.flatMap(variablesIn).filter((variable) => !select.variables.includes(variable));
  return [...new Set([...unboundIn(select), ...unfilled])]
    .filter((variable) => names[variable] !== null)
    .map((variable) => `?${names[variable]} can never be bound where it is used. Check its spelling, and its group.`);
}

function repeatsOf({ query: { every, windows }, answersInSilence }: Analysis): Operator['repeats'] {
  // A window stands still between its steps, so an element can be seen for a step longer than the range.
  const stays = windows.map(({ range, step }) => lengthOf(range) + lengthOf(step));
  return every && { every: lengthOf(every), within: answersInSilence ? Infinity : Math.max(...stays) };
}

export function operatorOf(setup: Setup, keepsTerms: boolean, scope: Scope): Operator<Part, Chunk> {
  const { query, predicates } = setup.analysis;
  const schedule = scheduleOf(query, scope.reading.zone);
  const results = resultsOf(query, keepsTerms, scope.reading.zone);
  const inputOf = (reader: RowReader): ElementsInput => (reader.rows as ElementRows).input;
  const streamSlot = scope.request((reader) => {
    const streams = inputOf(reader).streams.map((iri) => query.streams.indexOf(iri));
    return reader.rows.numbers('', scope.reading).map((source) => streams[source]);
  });
  const elementSlot = scope.request((reader) => {
    const input = inputOf(reader);
    let starts: Float64Array | undefined;
    checkAnnotations(input, input.triples, setup.extensions.distributions, (at, problem) =>
      reader.report({ row: countUpTo((starts ??= new Float64Array(input.starts)), at, true) - 1, problem }),
    );
    return Records.of(input, new ElementRows(input, predicates));
  });

  return {
    answersEarly: true,
    takesAnyOrder: false,
    repeats: repeatsOf(setup.analysis),
    explanation: explanationOf(query),
    remarks: remarksOn(query),
    layout: results.layout,

    split(batch, owners) {
      const [{ times }, streams, records] = [batch, streamSlot.of(batch), elementSlot.of(batch)];
      const wanted = new Int32Array(times.length);
      for (let row = 0; row < times.length; row++) {
        const isRepeat = times[row] === times[row - 1] && streams[row] === streams[row - 1];
        wanted[row] = isRepeat ? wanted[row - 1] : schedule.lanesFor(streams[row], times[row]);
      }
      return Array.from({ length: Math.min(owners, LANES) }, (_, owner): Part => {
        const lanes = lanesOf(owner, owners);
        const blocks = query.streams.flatMap((_, stream) => {
          const rows = rowsWhere(times.length, (row) => streams[row] === stream && (wanted[row] & lanes) !== 0);
          if (rows.length === 0) return [];
          const { inputs, source, row } = records.take(rows).pack();
          const sources = inputs as ElementsInput[];
          const { keys, nested, triples, starts, graphs, dates } =
            sources.length > 1 ? gatherElements(sources, row, source) : sources[0];
          const elements = { keys, nested, triples, starts, graphs, dates };
          return [{ stream, times: takeNumbers(times, rows), elements }];
        });
        return { lanes, blocks };
      });
    },

    createState: (snapshots) => streamState(setup, schedule, results, snapshots as Snapshot[]),
    merge: (chunks) => chunks.flatMap((chunk) => results.answersOf(chunk)),
    conclude: (tallies) =>
      Object.entries(tallies).map(([message, count]) => `${plural(count, 'expression error')} in ${message}.`),
  };
}
