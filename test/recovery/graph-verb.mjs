/**
 * A verb that is a graph. `SHARES` has an answer for each period of 10 and each first letter of an item:
 *
 *     input ─┬─ by item ─▶ the square of its total ─┐
 *            └──────────────────────────────────────┼─ by letter ─▶ squares, sold, returned
 *     returns ──────────────────────────────────────┘
 */
import { KEY_GROUPS, rowsByOwner } from '../../dist/operators/shared/keys/key-groups.js';

const PERIOD = 10;
const coded = (values) => {
  const distinct = [...new Set(values)];
  return { codes: Int32Array.from(values, (value) => distinct.indexOf(value)), values: distinct };
};

/** An entry is a period's end, a key, and then its sums. */
const deal = (entries, owners) =>
  rowsByOwner([coded(entries.map(([, key]) => key))], entries.length, owners).map((rows) =>
    rows.length > 0 ? { entries: Array.from(rows, (row) => entries[row]) } : undefined,
  );

/** Adds up entries, and gives `chunkOf` each period's once the watermark has passed it. */
function sums(snapshots, chunkOf) {
  const open = new Map();
  let closedUpTo = -Infinity;
  const apply = ({ entries }) => {
    for (const [end, key, ...added] of entries) {
      if (end <= closedUpTo)
        throw new Error(`A row of the period before ${end} came after the watermark ${closedUpTo}`);
      const [, , ...before] = open.get(`${end} ${key}`) ?? [];
      open.set(`${end} ${key}`, [end, key, ...added.map((amount, at) => amount + (before[at] ?? 0))]);
    }
  };
  snapshots.forEach(apply);
  return {
    apply,
    snapshot: () => deal([...open.values()], KEY_GROUPS),
    *advance({ clock, hasEnded }) {
      const due = [...open.values()].filter(([end]) => hasEnded || end <= clock);
      closedUpTo = clock;
      for (const [end, key] of due) open.delete(`${end} ${key}`);
      for (const time of new Set(due.map(([end]) => end).toSorted((a, b) => a - b)))
        yield { time, ...chunkOf(due.filter(([end]) => end === time)) };
    },
  };
}

function parse(parser) {
  const [item, amount] = parser.list(() => parser.expression());
  const bind = (input, returns) => {
    const readerOf = (scope) => {
      const [items, amounts] = [scope.key(item), scope.numbers(amount)];
      return (batch) =>
        Array.from(batch.times, (time, row) => [
          PERIOD * (Math.floor(time / PERIOD) + 1),
          items.of(batch).values[items.of(batch).codes[row]],
          amounts.of(batch)[row],
        ]);
    };
    const readSold = readerOf(input);
    const squares = {
      split: (batch, owners) => deal(readSold(batch), owners),
      createState: (snapshots) =>
        sums(snapshots, (entries) => ({
          times: Float64Array.from(entries, ([end]) => end),
          columns: [coded(entries.map(([, key]) => key)), Float64Array.from(entries, ([, , total]) => total ** 2)],
        })),
    };
    const readSquares = ({ times, columns: [keys, values] }) =>
      Array.from(times, (end, row) => [end, keys.values[keys.codes[row]], values[row]]);
    const readers = [readSquares, readSold, readerOf(returns)];
    return {
      inputs: [squares, input, returns],
      answersEarly: true,
      takesAnyOrder: false,
      explanation: [],
      layout: {},
      split: (batch, owners, from) =>
        deal(
          readers[from](batch).map(([end, key, value]) => [
            end,
            key[0],
            ...readers.map((_, at) => (at === from ? value : 0)),
          ]),
          owners,
        ),
      createState: (snapshots) => sums(snapshots, (entries) => ({ entries })),
      merge: (chunks) =>
        chunks
          .flatMap(({ entries }) => entries)
          .toSorted(([, a], [, b]) => a.localeCompare(b))
          .map(([end, letter, squared, sold, returned]) => ({ end, letter, squared, sold, returned })),
    };
  };
  return Object.assign(bind, { others: [{ name: 'returns' }] });
}

export default { verbs: { SHARES: { parse } } };
