import { positionsOf } from '../../protocol/columns/arrays.ts';
import type { Expression } from '../../protocol/language/tree.ts';
import { chunkFrom, lengthOf, takeCells, type Selected, type TrendChunk } from './chunk.ts';
import { emptyBeliefs } from './confidence/beliefs.ts';
import { inquiryOf } from './confidence/inquiry.ts';
import { judge } from './confidence/judge.ts';
import { trialOf } from './confidence/trial.ts';
import type { Cube } from './cube.ts';
import { cuboidsOf } from './cuboids.ts';
import { Fields, type OfCell } from './fields.ts';
import { mergerOf } from './merge.ts';
import type { Series } from './series.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Window } from './windows.ts';

export type Selection = Readonly<ReturnType<typeof selectionOf>>;

/** Which of a cube's cells a query shows, and what it shows of them. */
export function selectionOf(syntax: TrendSyntax, series: Series) {
  const { scope, isDoubtful } = series;
  const inquiry = inquiryOf(syntax);
  const cuboids = cuboidsOf(syntax.grouping);
  const fields = new Fields(syntax, scope, inquiry);
  const trial = inquiry && trialOf(inquiry, syntax, series, fields);
  const test = (condition: Expression): OfCell<boolean> => fields.build(fields.compiler.test(condition));
  const having = syntax.having ? test(syntax.having) : () => true;
  const merger = mergerOf(syntax, fields, cuboids, scope.requireTimeline(), isDoubtful || inquiry !== undefined);

  /** Undefined if the condition leaves none. */
  function select(cube: Cube, window: Window, holds: OfCell<boolean>): Selected | undefined {
    if (trial) return judge(trial, cube, window, holds);
    const all = chunkFrom(cube, window);
    const flags = new Uint8Array(lengthOf(all)).map((_, cell) => +holds(all, cell));
    const places = positionsOf(flags, 1);
    return places.length > 0 ? { places, chunk: takeCells(all, places) } : undefined;
  }

  return {
    cuboids,
    fields,
    merger,
    having,
    test,
    select,
    /** Whether the window's rows have to be kept beside their sums. */
    needsRows: trial?.needsRows ?? false,
    emptyBeliefs: (length: number) => inquiry && emptyBeliefs(inquiry, length),
    /** The cells that HAVING leaves, of a cube that has been moved to the window. */
    answer(cube: Cube, window: Window): TrendChunk | undefined {
      if (cube.window.cells.length === 0) return undefined;
      return trial || syntax.having ? select(cube, window, having)?.chunk : chunkFrom(cube, window);
    },
  };
}
