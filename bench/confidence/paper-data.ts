/**
 * Data after the recipe of the regression paper. Each tuple becomes an object whose instances lie at random in a box
 * around it, a fifth of each value wide, and have random probabilities that add up to 1.
 */
import { normalFrom, seededRandom } from '../../dist/operators/shared/probability/random.js';

export const TICKS = 20;

interface Recipe {
  readonly dimensions: readonly string[];
  /** A tuple's coordinates, each from 1 up to 7, and its measure. */
  tuple(random: () => number, tick: number): { coordinates: number[]; measure: number };
}

export const RECIPES: Record<string, Recipe> = {
  'TPC-H-like': {
    dimensions: ['location', 'supplier', 'consumer', 'item'],
    tuple(random, tick) {
      const coordinates = [0, 1, 2, 3].map(() => 1 + 6 * random());
      const quantity = 1 + Math.floor(50 * random());
      const growth = 1 + 0.005 * (coordinates[0] - coordinates[1]) * tick;
      return { coordinates, measure: quantity * (900 + 150 * coordinates[3]) * growth };
    },
  },
  'climate-like': {
    dimensions: ['wind_direction', 'wind_speed', 'pressure'],
    tuple(random, tick) {
      const coordinates = [1 + 6 * random(), 1 + 3 * (random() + random()), 1 + 2 * (random() + random() + random())];
      return { coordinates, measure: 55 + 0.4 * Math.sin(coordinates[0]) * tick + 5 * normalFrom(random) };
    },
  },
};

export function paperColumns(recipe: Recipe, objects: number, instances = 10) {
  const random = seededRandom(objects + instances);
  const [time, object, measure, prob] = [0, 1, 2, 3].map(() => new Float64Array(objects * instances));
  const cells = recipe.dimensions.map(() => new Int32Array(objects * instances));
  const inBox = (value: number): number => value * (0.9 + 0.2 * random());
  for (let at = 0; at < objects; at++) {
    const tick = Math.floor((at * Math.min(TICKS, objects)) / objects);
    const tuple = recipe.tuple(random, tick);
    const weights = Array.from({ length: instances }, () => 0.01 + random());
    const total = weights.reduce((sum, weight) => sum + weight);
    weights.forEach((weight, instance) => {
      const row = at * instances + instance;
      [time[row], object[row], measure[row], prob[row]] = [tick, at, inBox(tuple.measure), weight / total];
      cells.forEach((column, axis) => (column[row] = Math.min(6, Math.max(1, inBox(tuple.coordinates[axis])))));
    });
  }
  return {
    time,
    object,
    measure,
    prob,
    ...Object.fromEntries(recipe.dimensions.map((name, axis) => [name, cells[axis]])),
  };
}

export type PaperColumns = ReturnType<typeof paperColumns>;

export const PAPER_QUERY = 'FROM input (ALTERNATIVES BY object) TREND SUM(measure) PER 1';

/** Each object's tick, counted from 1, and its measure. */
export function objectsOf({ time, measure, prob }: PaperColumns, instances = 10) {
  return Array.from({ length: time.length / instances }, (_, at) => ({
    tick: time[at * instances] + 1,
    measure: Array.from({ length: instances }, (__, instance) => ({
      value: measure[at * instances + instance],
      probability: prob[at * instances + instance],
    })),
  }));
}

export const onSlope = (tick: number, ticks: number): number => (6 * (2 * tick - ticks - 1)) / (ticks ** 3 - ticks);
