/** A cube's cells as a tree. A cell's parent is the cell without its last dimension. */
import type { TrendAnswer } from '../../../../operators/plan/answers.ts';
import type { Grouping } from '../../../../operators/trend/syntax.ts';
import { instantOf } from './chart.ts';
import { exact, pairs } from './wording.ts';

export interface Cell {
  /** The same for the same cell, whenever the tree is built. */
  readonly id: string;
  readonly name: string;
  /** The names from the root down. */
  readonly path: string;
  /** In time order. It is empty for a cell that only holds others. */
  readonly answers: TrendAnswer[];
  readonly children: Cell[];
  /** The place of its latest answer among all. */
  place: number;
}

export const latestOf = ({ answers }: Cell): TrendAnswer | undefined => answers.at(-1);

/** By id. The root's is the empty string. */
export function cellsOf(answers: readonly TrendAnswer[], { kind, dimensions }: Grouping): Map<string, Cell> {
  const root: Cell = { id: '', name: 'All', path: 'All', answers: [], children: [], place: 0 };
  const cells = new Map([['', root]]);
  // A number says little by itself, and in a cube a cell's children are of several dimensions.
  const nameOf = ([dimension, value]: [string, unknown]): string =>
    kind === 'CUBE' || !/\p{L}/u.test(exact(value)) ? pairs({ [dimension]: value }) : exact(value);
  for (const [place, answer] of answers.entries()) {
    const values = dimensions
      .filter(({ name }) => Object.hasOwn(answer.cell, name))
      .map(({ name }): [string, unknown] => [name, answer.cell[name]]);
    // A plain BY has no cells between the root and the finest.
    const steps = kind === 'plain' && values.length > 0 ? [values] : values.map((value) => [value]);
    let cell = root;
    for (const step of steps) {
      const id = cell.id + JSON.stringify(step);
      let child = cells.get(id);
      if (!child) {
        const name = step.map(nameOf).join(' · ');
        const path = cell === root ? name : `${cell.path} › ${name}`;
        cells.set(id, (child = { id, name, path, answers: [], children: [], place }));
        cell.children.push(child);
      }
      cell = child;
    }
    cell.answers.push(answer);
    cell.place = place;
  }
  return cells;
}

const descending =
  (score: (answer: TrendAnswer) => number | null | undefined) =>
  (a: Cell, b: Cell): number => {
    const [first, second] = [a, b].map(latestOf).map((answer) => (answer && score(answer)) ?? -Number.MAX_VALUE);
    return Math.sign(second - first);
  };

const newestFirst = descending(({ to }) => instantOf(to));

export const ORDERS: Record<string, (a: Cell, b: Cell) => number> = {
  'Steepest first': descending(({ slope }) => slope && Math.abs(slope)),
  'Rising first': descending(({ slope }) => slope),
  'Falling first': descending(({ slope }) => slope && -slope),
  'Most rows first': descending(({ count }) => count),
  'Firing first': descending(({ state }) => state && ['resolved', 'no_data', 'firing'].indexOf(state)),
  'As answered': (a, b) => newestFirst(a, b) || a.place - b.place,
};
