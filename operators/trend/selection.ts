import { positionsOf } from '../../protocol/columns/arrays.ts';
import type { Expression } from '../../protocol/language/tree.ts';
import { chunkFrom, lengthOf, takeCells, type Selected, type TrendChunk } from './chunk.ts';
import { emptyBeliefs, type Beliefs } from './confidence/beliefs.ts';
import { inquiryOf } from './confidence/inquiry.ts';
import { Judge } from './confidence/judge.ts';
import { trialOf, type Trial } from './confidence/trial.ts';
import type { Cube } from './cube.ts';
import { cuboidsOf, type Cuboid } from './cuboids.ts';
import { Fields, type OfCell } from './fields.ts';
import { Merger } from './merge.ts';
import type { Series } from './series.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Window } from './windows.ts';

const ALWAYS: OfCell<boolean> = () => true;

/** Which of a cube's cells a query shows, and what it shows of them. */
export class Selection {
  readonly cuboids: readonly Cuboid[];
  readonly fields: Fields;
  readonly merger: Merger;
  readonly having: OfCell<boolean>;
  /** Whether the window's rows have to be kept beside their sums. */
  readonly needsRows: boolean;
  readonly #trial: Trial | undefined;

  constructor(syntax: TrendSyntax, series: Series) {
    const { scope, isDoubtful } = series;
    const inquiry = inquiryOf(syntax);
    this.cuboids = cuboidsOf(syntax.grouping);
    this.fields = new Fields(syntax, scope, inquiry);
    this.#trial = inquiry && trialOf(inquiry, syntax, series, this.fields);
    this.needsRows = this.#trial?.needsRows ?? false;
    this.having = syntax.having ? this.test(syntax.having) : ALWAYS;
    this.merger = new Merger(
      syntax,
      this.fields,
      this.cuboids,
      scope.requireTimeline(),
      isDoubtful || inquiry !== undefined,
    );
  }

  test(condition: Expression): OfCell<boolean> {
    return this.fields.build(this.fields.compiler.test(condition));
  }

  emptyBeliefs(length: number): Beliefs | undefined {
    return this.#trial && emptyBeliefs(this.#trial.inquiry, length);
  }

  /** The cells that HAVING leaves, of a cube that has been moved to the window. */
  answer(cube: Cube, window: Window): TrendChunk | undefined {
    if (cube.window.cells.length === 0) return undefined;
    return this.#trial || this.having !== ALWAYS
      ? this.select(cube, window, this.having)?.chunk
      : chunkFrom(cube, window);
  }

  /** Undefined if the condition leaves none. */
  select(cube: Cube, window: Window, holds: OfCell<boolean>): Selected | undefined {
    if (this.#trial) return new Judge(this.#trial, cube, window, holds).select();
    const all = chunkFrom(cube, window);
    const places = positionsOf(
      new Uint8Array(lengthOf(all)).map((_, cell) => +holds(all, cell)),
      1,
    );
    return places.length > 0 ? { places, chunk: takeCells(all, places) } : undefined;
  }
}
