import { takeCodes } from '../../protocol/columns/arrays.ts';
import type { Coded, Value } from '../../protocol/columns/columns.ts';
import type { Template } from '../../protocol/formats/output/template.ts';
import { Program } from '../../protocol/program.ts';
import { isComputed } from '../expressions/conditions.ts';
import { shownKeyCode, type Ordering as AnswerOrder } from '../shared/keys/answer-keys.ts';
import { fingerprintOf } from '../shared/keys/key-index.ts';
import { compareValues, orderByKeys } from '../shared/keys/key-order.ts';
import { areTied } from '../shared/probability/ties.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import { joinChunks, joinKeys, type TrendChunk } from './chunk.ts';
import type { Cuboid } from './cuboids.ts';
import type { Fields, OfCell, Shown } from './fields.ts';
import { orderedBy, type Ordering, type TrendSyntax } from './syntax.ts';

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

/** Makes one window's answers from its owners' chunks. */
export class Merger {
  readonly #timeline: Timeline;
  readonly #limit: number;
  readonly #answer: OfCell<object>;
  readonly #orderings: { readonly valueOf: OfCell<Value>; readonly sign: number; readonly mayTie: boolean }[];
  readonly #cellMakers: ((keys: readonly Coded[], i: number) => object)[];
  readonly #template: Template<TrendChunk> | undefined;
  #lineup: Lineup | undefined;

  constructor(
    syntax: TrendSyntax,
    fields: Fields,
    cuboids: readonly Cuboid[],
    timeline: Timeline,
    showsMethod: boolean,
  ) {
    const { returns, order, limit, grouping } = syntax;
    const { compiler } = fields;
    this.#timeline = timeline;
    this.#limit = limit ?? Infinity;

    const own = fields.names.filter((name) => showsMethod || name !== 'method');
    const shown = (returns ?? own.map((name) => ({ name, expression: undefined }))).map(({ name, expression }) => ({
      name,
      ...fields.shown(expression ?? name),
    }));
    this.#answer = fields.build(compiler.program.object(shown.map(({ name, js }) => [name, js])));
    this.#template = shown.every(({ vector }) => vector)
      ? {
          shapes: cuboids.map((cuboid) =>
            Object.fromEntries(shown.map(({ name, vector }) => [name, vector?.(cuboid) as object])),
          ),
          ...(cuboids.length > 1 && { shapesOf: cuboidsAt }),
        }
      : undefined;
    this.#orderings = order.map(({ expression, isDescending }: Ordering) => ({
      valueOf: fields.build<Value>(compiler.any(orderedBy(expression, syntax)).js),
      sign: isDescending ? -1 : 1,
      mayTie: isComputed(orderedBy(expression, syntax), fields),
    }));

    this.#cellMakers = cuboids.map(({ dimensions }) => {
      const program = new Program();
      const values = dimensions.map(
        (at) => [grouping.dimensions[at].name, shownKeyCode('keys', at + 1, program, fields.showOf(at))] as const,
      );
      return program.build('keys, i', `return ${program.object(values)};`);
    });
  }

  merge(chunks: readonly TrendChunk[]): object[] {
    const { keys, order, cells } = this.#lineUp(chunks.map((chunk) => chunk.keys));
    const whole = this.#shown(joinChunks(chunks, keys), (i) => (cells[i] ??= Object.freeze(this.#cellAt(keys, i))));
    const answers: object[] = [];
    for (const i of this.#ordered(whole, order).subarray(0, this.#limit)) answers.push(this.#answer(whole, i));
    return answers;
  }

  /** Undefined under ORDER BY or LIMIT. */
  get ordering(): AnswerOrder<TrendChunk> | undefined {
    if (this.#orderings.length > 0 || this.#limit < Infinity) return undefined;
    return {
      keysOf: ({ keys }) => keys,
      template: this.#template,
      answersOf: (chunk) => {
        const shown = this.#shown(chunk, (i) => this.#cellAt(chunk.keys, i));
        return (i) => this.#answer(shown, i);
      },
    };
  }

  #shown(chunk: TrendChunk, cellAt: (i: number) => object): Shown {
    return { ...chunk, shown: { from: this.#timeline.show(chunk.from), to: this.#timeline.show(chunk.time), cellAt } };
  }

  #cellAt(keys: readonly Coded[], i: number): object {
    return this.#cellMakers[keys[0].values[keys[0].codes[i]] as number](keys, i);
  }

  #lineUp(parts: readonly (readonly Coded[])[]): Lineup {
    const fingerprint = fingerprintOf(parts.flat());
    if (this.#lineup?.fingerprint === fingerprint) return this.#lineup;
    const keys = joinKeys(parts);
    const { length } = keys[0].codes;
    return (this.#lineup = { fingerprint, keys, order: orderByKeys([keys]), cells: Array.from<object>({ length }) });
  }

  /** Nulls come last either way, and ties keep the order of their cells. */
  #ordered(chunk: Shown, order: Int32Array): Int32Array {
    if (this.#orderings.length === 0) return order;
    const columns = this.#orderings.map(({ valueOf, sign, mayTie }) => {
      const values = Array.from(order, (_, i) => valueOf(chunk, i)).map((value) =>
        Number.isNaN(value) || typeof value === 'object' ? null : value,
      );
      return { values, sign, mayTie };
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
}
