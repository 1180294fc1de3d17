/** Small random streams, and their possible worlds listed one by one: what the oracles are made of. */
import { seededRandom } from '../operators/shared/probability/random.ts';

export function dice(seed) {
  const random = seededRandom(seed);
  const below = (size) => Math.floor(random() * size);
  return {
    random,
    below,
    chance: (probability) => random() < probability,
    pick: (choices) => choices[below(choices.length)],
    shuffled: (items) =>
      items
        .map((item) => [random(), item])
        .toSorted(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

/** Rows with `id`, `time`, `obj` and `prob`, in time order. Probabilities are in sixty-fourths, so their sums are exact. */
export function randomRows(die, objectCount, hasAlternatives, otherColumns) {
  const rows = [];
  let time = die.below(12);
  for (let object = 0; object < objectCount; object++) {
    time += die.pick([0, 1, 1, 1, 2, 3]);
    const count = hasAlternatives ? die.pick([1, 2, 2, 3]) : 1;
    let left = die.chance(0.3) ? 64 : 8 + die.below(56);
    for (let more = count - 1; more >= 0; more--) {
      const share = more === 0 ? left : 1 + die.below(left - more);
      left -= share;
      rows.push({ id: rows.length + 1, time, obj: `o${object}`, prob: share / 64, ...otherColumns() });
    }
  }
  return rows;
}

/** The rows of each object, by time and then by where the object's first row stands. */
export function objectsOf(rows, hasAlternatives) {
  const objects = new Map();
  for (const row of rows) {
    const key = hasAlternatives ? `${row.time} ${row.obj}` : row;
    objects.set(key, [...(objects.get(key) ?? []), row]);
  }
  return [...objects.values()].toSorted((a, b) => a[0].time - b[0].time);
}

export function keepRows(objects, test) {
  return objects.map((rows) => rows.filter(test)).filter((rows) => rows.length > 0);
}

/** Every world with a chance, as `{ probability, rows }`. */
export function worldsOf(objects) {
  return objects.reduce(
    (worlds, alternatives) => {
      const absent = 1 - alternatives.reduce((sum, row) => sum + row.prob, 0);
      const choices = [...alternatives.map((row) => [row.prob, [row]]), [absent, []]].filter(
        ([chance]) => chance > 1e-12,
      );
      return worlds.flatMap((world) =>
        choices.map(([chance, rows]) => ({ probability: world.probability * chance, rows: [...world.rows, ...rows] })),
      );
    },
    [{ probability: 1, rows: [] }],
  );
}
