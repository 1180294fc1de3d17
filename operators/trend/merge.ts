import { takeCodes } from '../../protocol/columns/arrays.ts';
import type { Coded, Value } from '../../protocol/columns/columns.ts';
import type { Template } from '../../protocol/formats/output/template.ts';
import { Program } from '../../protocol/program.ts';
import { isComputed } from '../expressions/conditions.ts';
import { shownKeyCode, type Ordering } from '../shared/keys/answer-keys.ts';
import { fingerprintOf } from '../shared/keys/key-index.ts';
import { compareValues, orderByKeys } from '../shared/keys/key-order.ts';
import { areTied } from '../shared/probability/ties.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import { joinChunks, joinKeys, type TrendChunk } from './chunk.ts';
import type { Cuboid } from './cuboids.ts';
import type { Fields, OfCell, Shown } from './fields.ts';
import { orderedBy, type TrendSyntax } from './syntax.ts';

/** The cells of a window, put together and in order. The next window mostly has the same. */
interface Lineup {
  readonly fingerprint: string;
  readonly keys: Coded[];
  readonly order: Int32Array;
  /** Made as they are needed. */
  readonly cells: object[];
}

const cuboidsAt = ({ keys: [{ codes, values }] }: TrendChunk, rows: Int32Array): Int32Array =>
  takeCodes(new Int32Array(values as number[]), takeCodes(codes, rows));

interface SortKey {
  readonly valueOf: OfCell<Value>;
  readonly sign: number;
  readonly mayTie: boolean;
}

/** Makes one window's answers from its owners' chunks. */
export function mergerOf(
  syntax: TrendSyntax,
  fields: Fields,
  cuboids: readonly Cuboid[],
  timeline: Timeline,
  showsMethod: boolean,
) {
  const { returns, limit = Infinity, grouping } = syntax;
  const { compiler } = fields;
  const own = fields.names.filter((name) => showsMethod || name !== 'method');
  const returned = returns ?? own.map((name) => ({ name, expression: name }));
  const shown = returned.map(({ name, expression }) => ({ name, ...fields.shown(expression) }));
  const answerAt = fields.build<object>(compiler.program.object(shown.map(({ name, js }) => [name, js])));
  const shapeOf = (cuboid: Cuboid) =>
    Object.fromEntries(shown.map(({ name, vector }) => [name, vector?.(cuboid) as object]));
  const template: Template<TrendChunk> | undefined = shown.every(({ vector }) => vector)
    ? { shapes: cuboids.map(shapeOf), ...(cuboids.length > 1 && { shapesOf: cuboidsAt }) }
    : undefined;
  const sortKeys = syntax.order.map(({ expression, isDescending }) => ({
    valueOf: fields.build<Value>(compiler.any(orderedBy(expression, syntax)).js),
    sign: isDescending ? -1 : 1,
    mayTie: isComputed(orderedBy(expression, syntax), fields),
  }));

  const cellMakers = cuboids.map(({ dimensions }) => {
    const program = new Program();
    const values = dimensions.map(
      (at) => [grouping.dimensions[at].name, shownKeyCode('keys', at + 1, program, fields.showOf(at))] as const,
    );
    return program.build<(keys: readonly Coded[], i: number) => object>('keys, i', `return ${program.object(values)};`);
  });
  const cellOf = (keys: readonly Coded[], i: number): object =>
    cellMakers[keys[0].values[keys[0].codes[i]] as number](keys, i);

  function show(chunk: TrendChunk, cellAt: (i: number) => object): Shown {
    return { ...chunk, shown: { from: timeline.show(chunk.from), to: timeline.show(chunk.time), cellAt } };
  }

  let lineup: Lineup | undefined;
  function merge(chunks: readonly TrendChunk[]): object[] {
    const { keys, order, cells } = (lineup = lineUp(chunks, lineup));
    const whole = show(joinChunks(chunks, keys), (i) => (cells[i] ??= Object.freeze(cellOf(keys, i))));
    const answers: object[] = [];
    for (const i of ordered(whole, order, sortKeys).subarray(0, limit)) answers.push(answerAt(whole, i));
    return answers;
  }

  const byCell: Ordering<TrendChunk> = {
    keysOf: ({ keys }) => keys,
    template,
    answersOf(chunk) {
      const whole = show(chunk, (i) => cellOf(chunk.keys, i));
      return (i) => answerAt(whole, i);
    },
  };
  return { merge, ordering: sortKeys.length > 0 || limit < Infinity ? undefined : byCell };
}

function lineUp(chunks: readonly TrendChunk[], last: Lineup | undefined): Lineup {
  const parts = chunks.map((chunk) => chunk.keys);
  const fingerprint = fingerprintOf(parts.flat());
  if (last?.fingerprint === fingerprint) return last;
  const keys = joinKeys(parts);
  return { fingerprint, keys, order: orderByKeys([keys]), cells: Array.from<object>({ length: keys[0].codes.length }) };
}

/** Nulls come last either way, and ties keep the order of their cells. */
function ordered(chunk: Shown, order: Int32Array, sortKeys: readonly SortKey[]): Int32Array {
  if (sortKeys.length === 0) return order;
  const comparable = (value: Value): Value => (Number.isNaN(value) || typeof value === 'object' ? null : value);
  const columns = sortKeys.map(({ valueOf, sign, mayTie }) => {
    return { values: Array.from(order, (_, i) => comparable(valueOf(chunk, i))), sign, mayTie };
  });
  return order.toSorted((i, j) => {
    for (const { values, sign, mayTie } of columns) {
      const [a, b] = [values[i], values[j]];
      if (a === b || (mayTie && typeof a === 'number' && typeof b === 'number' && areTied(a, b))) continue;
      return (a === null || b === null ? 1 : sign) * compareValues(a, b);
    }
    return 0;
  });
}
