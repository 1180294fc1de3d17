import { expect, test } from 'vitest';
import { answersOf, clusterOf, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';

/** The changes of state, from every cell's answer at every boundary. A condition is null where there is no line. */
function changesOf(boundaries, answers, having, until, patience) {
  const cells = new Map();
  const changes = [];
  for (const to of boundaries) {
    const present = new Map(answers.filter((answer) => answer.to === to).map((answer) => [answer.cell.host, answer]));
    for (const host of new Set([undefined, 'a', 'b', 'c'])) {
      const answer = present.get(host);
      if (!answer && !cells.has(host)) continue;
      const cell = cells.get(host) ?? { state: 'resolved' };
      const holds = (condition) => (answer.slope === null ? null : condition(answer));
      let state = cell.state;
      const since = answer && state !== 'firing' && holds(having) ? (cell.since ?? to) : undefined;
      if (!answer) state = 'no_data';
      else if (state === 'firing') state = holds(until) ? 'resolved' : state;
      else if (to - since >= patience) state = 'firing';
      else if (holds(having) === false) state = 'resolved';
      if (state !== cell.state) changes.push({ to, cell: host ? { host } : {}, state, slope: answer?.slope ?? null });
      cells.set(host, { state, since });
    }
  }
  return changes;
}

test('a cell answers just when its state changes', async () => {
  const states = new Set();
  for (let seed = 0; seed < 20; seed++) {
    const die = dice(seed);
    let time = 0;
    const rows = Array.from({ length: 20 }, () => ({
      time: (time += die.pick([0, 0, 1, 1, 1, 1, 7])),
      host: die.pick('aaabbc'),
      value: die.below(10),
      prob: die.pick([0.5, 0.75, 1]),
    }));
    const [every, patience] = [die.pick([1, 2]), die.pick([0, 0, 1, 2])];
    const [field, name, fire, calm] = die.pick([
      ['slope', 'slope', 0.1234, -0.2345],
      ['confidence', 'CONF(slope > 0.1234)', 0.4321, 0.2345],
    ]);
    const hasUntil = die.chance(0.5);
    const window = `TREND value PER 1 BY ROLLUP(host) WITHIN 4 EMIT EVERY ${every}`;
    const all = await answersOf(`${window} RETURN to, cell, slope, CONF(slope > 0.1234) AS confidence`, rows);
    const boundaries = Array.from({ length: Math.floor(time / every) + 1 }, (_, at) => (at + 1) * every);
    const [having, until] = [(answer) => answer[field] > fire, (answer) => answer[field] <= (hasUntil ? calm : fire)];
    const expected = changesOf(boundaries, all, having, until, patience);
    const change = `ON CHANGE ${patience ? `FOR ${patience}` : ''} ${hasUntil ? `UNTIL ${name} <= ${calm}` : ''}`;
    await expectInEveryTrial(
      `${window} ${change} HAVING ${name} > ${fire} RETURN to, cell, state, slope`,
      rows,
      expected,
      { seed },
    );
    for (const { state } of expected) states.add(state);
  }
  expect(states.size).toBe(3);
});

test('the current answer is the cells that are firing', async () => {
  const query = await (await clusterOf(0)).query('TREND value PER 1 BY host HAVING slope > 1 EMIT EVERY 1 ON CHANGE');
  await query.push(
    [0, 1, 2, 3].flatMap((time) => [
      { time, host: 'a', value: 2 * time },
      { time, host: 'b', value: 0 },
    ]),
  );
  expect(await query.current()).toMatchObject([{ cell: { host: 'a' }, state: 'firing', slope: 2 }]);
  await query.end();
});

test.each([
  ['', 'needs a condition'],
  ['HAVING slope > 0 LIMIT 1', 'would lose changes'],
  ["HAVING state = 'firing'", 'cell.state'],
])('ON CHANGE %s is refused', async (clauses, message) => {
  await expect(answersOf(`TREND value PER 1 EMIT EVERY 1 ON CHANGE ${clauses}`, [])).rejects.toThrow(message);
});
