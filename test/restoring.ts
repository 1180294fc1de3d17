/** Drives an operator through its contract alone, moving its state through bytes to another number of owners at every step. */
import { parseQuery } from '../operators/plan/plan.ts';
import { sliceRows, sortByTime } from '../operators/scan/batch.ts';
import { ownerOf } from '../operators/shared/keys/key-groups.ts';
import { countUpTo, spanOf } from '../operators/shared/windows/span.ts';
import { bytesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import { columnOf, columnsOf } from '../protocol/formats/memory/objects.ts';
import { schemaOf } from '../protocol/formats/schema.ts';
import { readingFrom } from '../protocol/formats/values/values.ts';

const throughBytes = (table) => tableFromBytes(bytesFromTable(table));

export async function answersWithRestores(text, rows, batchRows, settings = {}) {
  const names = columnsOf(rows);
  const input = { format: 'columns', length: rows.length, names, columns: names.map((name) => columnOf(rows, name)) };
  const plan = (await parseQuery(text)).plan(schemaOf(input, true, readingFrom(settings)), settings);
  return answersOnInputWithRestores(plan, input, batchRows);
}

export function answersOnInputWithRestores({ projection, operator, scope }, input, batchRows) {
  const evaluated = projection.evaluate(input);
  const sorted = sortByTime(projection.sift(evaluated));
  const span = spanOf(evaluated.batch.times);
  const period = projection.periodOf(evaluated);

  const answers = [];
  let states = [operator.createState([])];
  const advance = (progress) => {
    const chunks = states.flatMap((state) => [...state.advance(progress)].map(throughBytes));
    for (const time of [...new Set(chunks.map((chunk) => chunk.time))].toSorted((a, b) => a - b)) {
      answers.push(...operator.merge(chunks.filter((chunk) => chunk.time === time)));
    }
  };
  for (let start = 0, end = 0; start < sorted.times.length; start = end) {
    end = Math.min(start + batchRows, sorted.times.length);
    const clock = sorted.times[end - 1];
    if (scope.hasAlternatives) end = countUpTo(sorted.times, clock, true);
    const batch = projection.objects(sliceRows(sorted, start, end));
    const parts = batch.times.length > 0 ? operator.split({ ...batch, isSegment: true }, states.length) : [];
    parts.forEach((part, owner) => part && states[owner].apply(throughBytes(part)));
    advance({ clock, span, period, hasEnded: false });

    const owners = (states.length % 3) + 1;
    const saved = states.flatMap((state) =>
      state.snapshot().flatMap((table, group) => (table ? [{ group, table: throughBytes(table) }] : [])),
    );
    states = Array.from({ length: owners }, (_, owner) =>
      operator.createState(saved.filter(({ group }) => ownerOf(group, owners) === owner).map(({ table }) => table)),
    );
  }
  advance({ clock: span.last, span, period, hasEnded: true });
  return answers;
}
