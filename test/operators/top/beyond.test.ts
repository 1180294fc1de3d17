import { expect, test } from 'vitest';
import { normalDensity, normalTail } from '../../../operators/shared/probability/normal.ts';
import { LikeliestGroups } from '../../../operators/top/methods/likeliest-groups.ts';
import { answersOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { answersWithRestores } from '../../restoring.ts';
import { dice, objectsOf, randomRows, worldsOf } from '../../worlds.ts';
import { answersBy, beats, likelierFirst, randomCase, ranked, topByWorlds } from './oracle.ts';

const methods = ['PK_TOPK', 'PT_K'];

function groupsByWorlds(objects, { k, method, threshold, sign }) {
  const rows = ranked(objects, sign);
  const chances = new Map(rows.map(({ g }) => [g, 0]));
  for (const world of worldsOf(objects)) {
    const groups = new Set(rows.filter((row) => world.rows.includes(row)).map(({ g }) => g));
    for (const g of [...groups].slice(0, k)) chances.set(g, chances.get(g) + world.probability);
  }
  const entries = [...chances]
    .map(([group, probability]) => ({ probability, group }))
    .filter(({ probability }) => beats(probability, method === 'PT_K' ? threshold : 0))
    .toSorted(likelierFirst);
  return method === 'PT_K' ? entries : entries.slice(0, k);
}

function withGroups(shape, die, count) {
  const groups = new Map(shape.rows.map(({ obj }) => [obj, `g${die.below(count)}`]));
  const rows = shape.rows.map((row) => ({ ...row, g: groups.get(row.obj) }));
  return { ...shape, rows, text: shape.text.replace('RETURN id', 'DISTINCT g') };
}

test('DISTINCT ranks the best true row of each group in every world', async () => {
  for (let seed = 0; seed < 40; seed++) {
    const die = dice(seed);
    const options = { objects: 12, windows: [2, 4, 5], ks: [1, 2, 3], methods, scoreAt: () => die.below(9) };
    const shape = withGroups(randomCase(die, options), die, 4);
    await expectInEveryTrial(shape.text, shape.rows, answersBy(groupsByWorlds, shape), { seed, tolerance: 1e-9 });
  }
});

test('scores ± 0 rank as exact ones do', async () => {
  for (let seed = 0; seed < 25; seed++) {
    const die = dice(seed);
    const shape = randomCase(die, { objects: 12, windows: [2, 4], ks: [1, 2], methods, scoreAt: () => die.below(5) });
    const text = shape.text.replace('BY score', 'BY score ± 0');
    await expectInEveryTrial(text, shape.rows, answersBy(topByWorlds, shape), { seed, tolerance: 1e-3 });
  }
});

/** The chance of a row's score being above x, and the values that it can take with their weights. */
function noiseOf({ score, s }, isUniform) {
  const steps = s === 0 ? [0] : Array.from({ length: 4000 }, (_, at) => (at + 0.5) / 2000 - 1);
  return {
    above: (x) => (isUniform ? Math.min(1, Math.max(0, 0.5 + (score - x) / (2 * s))) : normalTail((x - score) / s)),
    values: steps.map((step) => score + step * s * (isUniform ? 1 : 4.5)),
    weights: steps.map((step) => (s === 0 || isUniform ? 1 / steps.length : (normalDensity(4.5 * step) * 4.5) / 2000)),
  };
}

function chancesByWorlds(rows, objects, k, isUniform) {
  const noises = new Map(rows.map((row) => [row, noiseOf(row, isUniform)]));
  const worlds = worldsOf(objects);
  return rows.map((row) => {
    const { values, weights } = noises.get(row);
    const tailOf = (other, x) =>
      other.s > 0 ? noises.get(other).above(x) : +(other.score > x || (other.score === x && other.id > row.id));
    const tails = new Map(rows.map((other) => [other, values.map((x) => tailOf(other, x))]));
    let chance = 0;
    for (const world of worlds.filter((each) => each.rows.includes(row))) {
      const others = world.rows.filter((other) => other !== row).map((other) => tails.get(other));
      weights.forEach((weight, at) => {
        let [none, one] = [1, 0];
        for (const tail of others) {
          one += (none - one) * tail[at];
          none *= 1 - tail[at];
        }
        chance += world.probability * weight * (k === 1 ? none : none + one);
      });
    }
    return chance;
  });
}

test('uncertain scores have the chances of their worlds, within 0.001', async () => {
  for (let seed = 0; seed < 24; seed++) {
    const die = dice(seed);
    const [hasAlternatives, isUniform, isAscending, k] = [
      die.chance(0.4),
      die.chance(0.4),
      die.chance(0.3),
      1 + die.below(2),
    ];
    const rows = randomRows(die, 4, hasAlternatives, () => ({ score: die.below(6), s: die.pick([0, 0.01, 1, 1, 3]) }));
    const signed = rows.map((row) => ({ ...row, score: isAscending ? -row.score : row.score }));
    const chances = chancesByWorlds(signed, objectsOf(signed, hasAlternatives), k, isUniform);
    const from = hasAlternatives ? 'FROM input (ALTERNATIVES BY obj)' : '';
    const score = `${isUniform ? 'UNIFORM(score - s, score + s)' : 'score ± s'} ${isAscending ? 'ASC' : ''}`;
    const check = ([{ top }], context) => {
      const found = new Map(top.map(({ row, probability }) => [+row.id, probability]));
      rows.forEach(({ id }, at) => expect(Math.abs((found.get(id) ?? 0) - chances[at]), context).toBeLessThan(0.001));
    };
    await expectInEveryTrial(`${from} TOP ${k} BY ${score} USING PT_K(0.000001)`, rows, check, { seed });
  }
});

test('in long windows, DISTINCT misses no change, however few the groups', async () => {
  for (let seed = 0; seed < 6; seed++) {
    const die = dice(seed);
    const [groups, window] = [die.pick([2, 4, 40]), 150];
    const rows = Array.from({ length: 400 }, () => ({ g: die.below(groups), x: die.random(), prob: die.random() }));
    const text = `TOP 2 BY x DISTINCT g WITHIN ${window} EVENTS`;
    const method = new LikeliestGroups(2);
    const expected = rows.map((_, at) => {
      const all = rows.slice(Math.max(0, at + 1 - window), at + 1).toSorted((a, b) => b.x - a.x);
      const [probabilities, traits] = ['prob', 'g'].map((name) => Float64Array.from(all, (row) => row[name]));
      method.settle({ length: all.length, probabilities, objects: undefined, traits: [traits] });
      const listing = method.listing();
      const top = listing.groups.map((group, entry) => ({ probability: listing.probabilities[entry], group }));
      return { time: null, partition: {}, top };
    });
    const setOf = (answer) => String(answer?.top.map(({ group }) => group).toSorted());
    const changes = expected.filter((answer, at) => setOf(answer) !== setOf(expected[at - 1]));
    expectClose(await answersOf(`${text} EMIT EVERY 1 EVENTS`, rows), expected, 1e-9, `seed ${seed}`);
    expectClose(await answersOf(`${text} EMIT ON CHANGE`, rows), changes, 1e-9, `seed ${seed}`);
  }
});

test('DISTINCT with too few groups gives the same answers after shedding rows, whichever way the scores go', async () => {
  for (let seed = 0; seed < 18; seed++) {
    const die = dice(seed);
    const drift = [0, 0.1, -0.1][seed % 3];
    const rows = Array.from({ length: 240 }, (_, at) => ({
      time: seed < 9 ? at : (at * 7) % 240,
      zone: die.pick(['n', 'n', 's']),
      g: die.pick(['a', 'a', 'b', 'c']),
      x: Math.round(drift * at) + die.below(4),
      prob: die.pick([1, 0.999, 0.5]),
    }));
    const [k, window] = [die.pick([2, 4]), die.pick([100, Infinity])];
    const answerAt = (time, zone) => {
      const inWindow = rows.filter((row) => row.zone === zone && row.time <= time && row.time > time - window);
      const all = inWindow.toSorted((a, b) => b.x - a.x || b.time - a.time);
      const method = new LikeliestGroups(k);
      const probabilities = Float64Array.from(all, ({ prob }) => prob);
      const traits = [Float64Array.from(all, ({ g }) => g.charCodeAt(0))];
      method.settle({ length: all.length, probabilities, objects: undefined, traits });
      const listing = method.listing();
      const top = listing.rows.map((place, at) => ({ probability: listing.probabilities[at], group: all[place].g }));
      return { time, partition: { zone }, top };
    };
    const text = `TOP ${k} BY x DISTINCT g PARTITION BY zone ${window < Infinity ? `WITHIN ${window}` : ''}`;
    const each = rows.toSorted((a, b) => a.time - b.time).map(({ time, zone }) => answerAt(time, zone));
    expectClose(await answersWithRestores(`${text} EMIT EVERY 1 EVENTS`, rows, 90), each, 1e-9, `seed ${seed}`);
    expectClose(await answersOf(text, rows), [answerAt(239, 'n'), answerAt(239, 's')], 1e-9, `seed ${seed}`);
  }
});

test('thinning changes no answer about groups or uncertain scores', async () => {
  for (let seed = 0; seed < 8; seed++) {
    const die = dice(seed);
    const options = { objects: 450, windows: [300], ks: [1, 2], methods, scoreAt: () => 2 + die.below(2000) };
    const shape = randomCase(die, options);
    const { rows, text: whole } =
      seed % 2 ? withGroups(shape, die, 30) : { ...shape, text: shape.text.replace('BY score', 'BY score ± 3') };
    const text = whole.replace(/EMIT (EVERY \d+|ON CHANGE)/, 'EMIT EVERY 40');
    // Batches of one row are never thinned, and so few rows never make an owner shed any.
    const expected = await answersOf(text, rows, { batchRows: 1 });
    expectClose(await answersOf(text, rows), expected, 1e-9, `${text}, seed ${seed}`);
    expectClose(await answersWithRestores(text, rows, 250), expected, 1e-9, `${text}, seed ${seed}`);
  }
});
