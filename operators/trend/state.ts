import type { Answers, Progress, State } from '../operator.ts';
import { KEY_GROUPS } from '../shared/keys/key-groups.ts';
import { Alerts, type AlertRule, type SavedAlerts } from './alerts.ts';
import { Cube } from './cube.ts';
import type { Model } from './model.ts';
import type { TrendPart } from './part.ts';
import type { Window, Windows } from './windows.ts';

export type TrendSnapshot = {
  readonly cells?: TrendPart | undefined;
  readonly alerts?: SavedAlerts | undefined;
  readonly boundary: number;
};

export interface Design {
  readonly model: Model;
  readonly windows: Windows;
  readonly dimensions: number;
  /** The number of the finest cuboid, in which each row is once. */
  readonly finest: number;
  /** The answers of the cells in a window, or undefined if HAVING leaves none. */
  answer(cube: Cube, window: Window): Answers | undefined;
  /** With this, the answers are changes of state instead. */
  readonly alert?: AlertRule | undefined;
  /** Gives the current answer instead, from a cube that has not been moved to the window. */
  drill?(cube: Cube, window: Window): Answers | undefined;
}

const FEW_CELLS = 4096;

const listOf = (chunk: Answers | undefined): Answers[] => (chunk ? [chunk] : []);
const hasBegun = ({ span, period }: Progress): boolean => (period?.span ?? span).first < Infinity;

/** Moves an owner's window from boundary to boundary as the clock allows. */
export class TrendState implements State<TrendPart> {
  readonly tallies = { leftOut: 0 };
  readonly #design: Design;
  readonly #alerts: Alerts | undefined;
  #cube: Cube;
  /** No boundary before this one is still to be answered. */
  #boundary: number;
  #renewAt = FEW_CELLS;

  constructor(design: Design, snapshots: readonly TrendSnapshot[]) {
    this.#design = design;
    this.#cube = this.#cubeFrom(snapshots.map(({ cells }) => cells));
    const savedAlerts = snapshots.flatMap(({ alerts }) => alerts ?? []);
    this.#alerts = design.alert && new Alerts(design.alert, savedAlerts);
    this.#boundary = Math.max(...snapshots.map(({ boundary }) => boundary));
  }

  apply(part: TrendPart): void {
    this.#cube.add(part);
  }

  *advance(progress: Progress): Generator<Answers> {
    const { windows } = this.#design;
    const { boundaries } = windows;
    const cube = this.#cube;
    if (!hasBegun(progress)) return;
    let oldest = -Infinity;
    if (boundaries) {
      for (;;) {
        // An empty window can jump to the next rows, however far off they are.
        const { held, nextPane } = cube.window;
        if (held.length === 0 && nextPane === undefined) break;
        if (held.length === 0) this.#boundary = Math.max(this.#boundary, boundaries.after(nextPane as number));
        const window = boundaries.windowAt(this.#boundary, progress);
        if (!window) break;
        this.#boundary++;
        oldest = window.low;
        yield* this.#answer(window);
      }
    } else {
      cube.log.sortFrom((oldest = windows.oldestPane(progress)), progress.hasEnded);
      if (progress.hasEnded) yield* this.#answer(windows.atEnd(progress));
    }
    if (progress.hasEnded) this.#tallyLeftOut(windows.atEnd(progress), true);
    else this.#forget(oldest);
  }

  peek(progress: Progress): Answers[] {
    const design = this.#design;
    if (!hasBegun(progress)) return [];
    const [cube, window] = [this.#cube, design.windows.current(progress)];
    cube.log.sortFrom(-Infinity, true);
    if (design.drill) return listOf(design.drill(cube, window));
    cube.window.moveTo(window.low, window.high);
    return listOf(this.#alerts ? this.#alerts.firing(cube, window) : design.answer(cube, window));
  }

  snapshot(): (TrendSnapshot | undefined)[] {
    const alerts = this.#alerts?.save(KEY_GROUPS) ?? [];
    return this.#cube
      .save(KEY_GROUPS)
      .map((cells, group) => (cells ?? alerts[group]) && { cells, alerts: alerts[group], boundary: this.#boundary });
  }

  #answer(window: Window): Answers[] {
    const cube = this.#cube;
    this.#tallyLeftOut(window, false);
    cube.window.moveTo(window.low, window.high);
    return listOf(this.#alerts ? this.#alerts.changes(cube, window) : this.#design.answer(cube, window));
  }

  /** Counts the rows of a partial first tick before they leave the log, and at the end those of a partial last one. */
  #tallyLeftOut({ covered }: Window, isEnd: boolean): void {
    const { model, finest } = this.#design;
    const { cells, panes, sums } = this.#cube.log.entries;
    if (!covered || !(isEnd || panes[0] < covered[0])) return;
    const outside = [];
    for (let entry = 0; panes[entry] < covered[0]; entry++) outside.push(entry);
    for (let entry = panes.length - 1; isEnd && panes[entry] >= Math.max(...covered); entry--) outside.push(entry);
    const [cuboids] = this.#cube.keysOf(Int32Array.from(outside, (entry) => cells[entry]));
    outside.forEach((entry, at) => {
      if (cuboids.values[cuboids.codes[at]] === finest)
        this.tallies.leftOut += model.rowsIn?.(sums, entry * model.entryWidth) ?? 0;
    });
  }

  /** Cells that have left the window keep their ids, until most ids are of that kind. */
  #forget(oldest: number): void {
    const cube = this.#cube;
    const { windows } = this.#design;
    if (oldest > -Infinity || !windows.slides)
      cube.tidy(windows.slides ? windows.timeOf(oldest) : -Infinity, !windows.boundaries);
    if (!windows.slides || cube.size < this.#renewAt) return;
    if (2 * cube.countCellsInUse() < cube.size) this.#cube = this.#cubeFrom(cube.save(1));
    this.#renewAt = 2 * this.#cube.size + FEW_CELLS;
  }

  #cubeFrom(saved: readonly (TrendPart | undefined)[]): Cube {
    const { model, dimensions, windows } = this.#design;
    return new Cube(model, dimensions, windows.slides, saved);
  }
}
