import { describe, expect, test } from 'vitest';
import { NETWORK } from '../../../coordinator/apps/bench/workloads/copd.ts';
import { Inference, readNetwork } from '../../../operators/index.ts';
import { seededRandom } from '../../../operators/shared/probability/random.ts';
import { answersOf, cli, expectClose, fileWith } from '../../harness.ts';

const SIGNS = ['HighHeartRate', 'HighBreathingRate', 'LowOxygenSaturation'];
const product = (lists) =>
  lists.reduce((all, list) => all.flatMap((some) => list.map((item) => [...some, item])), [[]]);

function randomNodes(random) {
  const nodes = [];
  for (let index = 0; index < 6; index++) {
    const states = ['a', 'b', 'c'].slice(0, 1 + Math.ceil(2 * random()));
    const parents = nodes.filter(() => random() < 0.4).toSorted(() => random() - 0.5);
    const rows = product(parents.map((parent) => parent.states)).map((labels) => {
      const weights = states.map((_, at) => (at > 0 && random() < 0.2 ? 0 : 0.1 + random()));
      return { labels, chances: weights.map((weight) => weight / weights.reduce((a, b) => a + b)) };
    });
    nodes.push({ name: `n${index}`, index, states, parents, rows });
  }
  return nodes;
}

const SPELLINGS = {
  'BIF with labels, in any order': (nodes) =>
    bif(nodes, ({ rows }) =>
      rows
        .toReversed()
        .map(({ labels, chances }) => `(${labels.join(', ')}) ${chances.join(', ')};`)
        .join('\n'),
    ),
  'BIF with whole tables': (nodes) =>
    bif(
      nodes,
      ({ states, rows }) => `table ${states.flatMap((_, at) => rows.map(({ chances }) => chances[at])).join(' ')};`,
    ),
  XDSL: (nodes) =>
    `<smile id="x"><nodes>${nodes
      .map(
        ({
          name,
          states,
          parents,
          rows,
        }) => `<cpt id="${name}">${states.map((state) => `<state id="${state}" />`).join('')}
          <parents>${parents.map((parent) => parent.name).join(' ')}</parents>
          <probabilities>${rows.flatMap(({ chances }) => chances).join(' ')}</probabilities></cpt>`,
      )
      .join('\n')}</nodes></smile>`,
};

function bif(nodes, body) {
  const variables = nodes.map(
    ({ name, states }) => `variable ${name} { type discrete [ ${states.length} ] { ${states.join(', ')} }; }`,
  );
  const tables = nodes.map(
    (node) =>
      `probability ( ${[node, ...node.parents]
        .map(({ name }) => name)
        .join(', ')
        .replace(',', ' |')} ) { ${body(node)} }`,
  );
  return [...variables, ...tables].join('\n');
}

/** P(target, evidence), from the whole joint table. */
function massesOf(nodes, target, observed, likelihoods) {
  const masses = target.states.map(() => 0);
  for (const world of product(nodes.map(({ states }) => [...states.keys()]))) {
    const rowOf = ({ rows, parents }) =>
      rows.find(({ labels }) => parents.every(({ states, index }, at) => labels[at] === states[world[index]]));
    const chance = nodes.reduce((all, node) => all * rowOf(node).chances[world[node.index]], 1);
    masses[world[target.index]] += observed.reduce((all, { index }, at) => all * likelihoods[at][world[index]], chance);
  }
  return masses;
}

test.each(Object.keys(SPELLINGS))('posteriors, map and mle are those of the joint table, from %s', (spelling) => {
  for (let seed = 0; seed < 25; seed++) {
    const random = seededRandom(seed);
    const nodes = randomNodes(random);
    const [target, ...observed] = Array.from({ length: 1 + (seed % 5) }, () => nodes[Math.floor(6 * random())]);
    const inference = new Inference(
      readNetwork(SPELLINGS[spelling](nodes)),
      target.name,
      observed.map(({ name }) => name),
    );
    for (let call = 0; call < 3; call++) {
      const likelihoods = observed.map(({ states }) => states.map(() => random()));
      const [masses, priors] = [massesOf(nodes, target, observed, likelihoods), massesOf(nodes, target, [], [])];
      const best = (scores) => target.states[scores.findIndex((score) => score >= Math.max(...scores) * (1 - 1e-9))];
      expectClose(
        [...inference.posterior(likelihoods)],
        masses.map((mass) => mass / masses.reduce((a, b) => a + b)),
        1e-12,
      );
      expect(inference.map(likelihoods)).toBe(best(masses));
      expect(inference.mle(likelihoods)).toBe(best(masses.map((mass, at) => mass / priors[at] || 0)));
    }
  }
});

test("the paper's network gives the paper's figures, whatever was asked before", () => {
  const inference = new Inference(readNetwork(NETWORK), 'COPDExacerbation', SIGNS);
  expect(inference.posterior([true, 'yes', 1])[0]).toBeCloseTo(0.987805, 6);
  expect(() => inference.posterior([0, 0, 1.5])).toThrow('not a number from 0 to 1');
  expect(inference.posterior([0.95, 0.95, 0.95])[0]).toBeCloseTo(0.962624, 6);
});

test('impossible evidence is an error', () => {
  const inference = new Inference(readNetwork(NETWORK), 'COPDExacerbation', [SIGNS[0], SIGNS[0]]);
  expect(() => inference.posterior([true, false])).toThrow('impossible');
});

const binary = (name, parents) => ({
  name,
  states: ['yes', 'no'],
  parents,
  rows: product(parents.map(() => ['yes', 'no'])).map((labels) => ({
    labels,
    chances: labels[0] === 'yes' ? [0.02, 0.98] : [0.01, 0.99],
  })),
});
const [spell] = Object.values(SPELLINGS);

test('evidence whose probability is below the least double still counts', () => {
  const root = binary('root', []);
  const leaves = Array.from({ length: 400 }, (_, at) => binary(`leaf${at}`, [root]));
  const inference = new Inference(
    readNetwork(spell([root, ...leaves])),
    'root',
    leaves.map(({ name }) => name),
  );
  expect(inference.posterior(leaves.map(() => true))[1] / (99 * 2 ** -400)).toBeCloseTo(1, 9);
});

test('a network that is too wide is refused, with its size', () => {
  const roots = Array.from({ length: 30 }, (_, at) => binary(`root${at}`, []));
  const leaves = roots.flatMap((a, at) => roots.slice(at + 1).map((b) => binary(`${a.name}${b.name}`, [a, b])));
  const network = readNetwork(spell([...roots, ...leaves]));
  expect(
    () =>
      new Inference(
        network,
        'root0',
        leaves.map(({ name }) => name),
      ),
  ).toThrow(/too wide.*joins 30 nodes/);
});

test.each([
  ['(true) 0.9, 0.1;', '(true) 0.9, 0.2;', 'net.bif, line 7: the node HighHeartRate has the row 0.9, 0.2'],
  ['(true) 0.9, 0.1;', '(maybe) 0.9, 0.1;', 'line 7: COPDExacerbation has no state "maybe"'],
  ['(true) 0.9, 0.1;', '', 'line 7: HighHeartRate has no row for (true)'],
  ['0.1, 0.9;', '0.1, x;', 'line 6: "x" is not a probability'],
  ['| COPDExacerbation', '| COPDExacerbatio', 'Did you mean COPDExacerbation?'],
  ['( COPDExacerbation ) { table', '( COPDExacerbation | HighHeartRate ) { default', 'is its own ancestor'],
  [/}\n$/, '', 'the file ends too soon'],
])('a network with %s as %s is refused', (right, wrong, message) => {
  expect(() => readNetwork(NETWORK.replace(right, wrong), 'net.bif')).toThrow(message);
});

describe('BELIEF', () => {
  const network = { copd: { text: NETWORK } };
  const belief = (evidence) => `BELIEF('copd', 'COPDExacerbation', TRUE, ${evidence})`;
  const top = (expression) => `TOP 5 BY 1 - n RETURN ${expression} AS risk`;

  test.each([0, 2])('takes numbers, conditions and states, on %i workers', async (workers) => {
    const file = fileWith('n,hr,p,ox\n1,120,1,yes\n2,120,0.5,no\n3,120,,no\n');
    const text = top(belief(`'${SIGNS[0]}', hr > 100, '${SIGNS[1]}', p, '${SIGNS[2]}', ox`));
    const [answer] = await answersOf(text, file, { network, workers });
    expectClose(
      answer.top.map(({ row }) => row.risk),
      [0.987805, 0.1, null],
      1e-6,
    );
  });

  test('says what is wrong, and where', () => {
    const run = (evidence) =>
      cli(
        ['run', '-e', `TOP 1 BY ${belief(evidence)}`, '--network', `copd=${fileWith(NETWORK, 'bif')}`],
        'p\n0.5\n7\n',
      );
    expect(run("'HighHeartRat', p")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Did you mean HighHeartRate?'),
    });
    expect(run("'HighHeartRate', p")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/line 3.*not a number from 0 to 1/),
    });
  });
});
