/**
 * Posteriors on ALARM with five changing soft observations, against pyAgrum. ALARM_BIF names the network's file, and
 * PYTHON an interpreter that has pyAgrum, such as one from `micromamba create -p DIR -c conda-forge pyagrum`.
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Inference, readNetwork } from 'manyworlds/operators';
import { seededRandom } from '../../operators/shared/probability/random.ts';
import { figure, median, printTable, scaled, verdict } from '../measure.ts';

const { ALARM_BIF: path, PYTHON: python = 'python3' } = process.env;
const [QUESTIONS, CALLS, REPEATS] = [9, scaled(200), 200];

function compare(file: string): void {
  const network = readNetwork(readFileSync(file, 'utf8'));
  const random = seededRandom(1);
  const questions = Array.from({ length: QUESTIONS }, () => {
    const [target, ...observed] = network.nodes
      .map((node) => ({ node, order: random() }))
      .toSorted((a, b) => a.order - b.order)
      .slice(0, 6)
      .map(({ node }) => node);
    const evidence = Array.from({ length: CALLS }, () =>
      observed.map(({ states }) => states.map(() => 0.01 + 0.99 * random())),
    );
    return { target: target.name, observed: observed.map(({ name }) => name), evidence };
  });
  const input = JSON.stringify({ path: file, questions });
  const { stdout, stderr, status } = spawnSync(python, [join(import.meta.dirname, 'agrum.py')], {
    input,
    encoding: 'utf8',
  });
  assert.equal(status, 0, stderr);
  const theirs = JSON.parse(stdout) as { seconds: number; posteriors: number[][] }[];

  const rows = questions.map(({ target, observed, evidence }, at) => {
    const start = process.cpuUsage();
    const inference = new Inference(network, target, observed);
    for (let repeat = 0; repeat < REPEATS; repeat++)
      for (const likelihoods of evidence) inference.posterior(likelihoods);
    const { user, system } = process.cpuUsage(start);
    evidence.forEach((likelihoods, call) =>
      inference
        .posterior(likelihoods)
        .forEach((p, state) => assert.ok(Math.abs(p - theirs[at].posteriors[call][state]) < 1e-6)),
    );
    const [ours, peer] = [(1e6 * CALLS * REPEATS) / (user + system), CALLS / theirs[at].seconds];
    return { size: inference.size, ours, peer, ratio: ours / peer };
  });
  const middle = rows.find(({ ratio }) => ratio === median(rows.map((row) => row.ratio))) ?? rows[0];
  const [worst] = rows.toSorted((a, b) => a.ratio - b.ratio);
  printTable(
    `Posteriors a CPU second, over ${QUESTIONS} random choices of a target and five observed nodes`,
    ['Question', 'Multiply-adds', 'manyworlds', 'pyAgrum', 'Ratio', 'Target', ''],
    Object.entries({ median: middle, worst }).map(([name, { size, ours, peer, ratio }]) => [
      name,
      ...[size, ours, peer].map(figure),
      ...verdict(ratio, '≥', 50),
    ]),
  );
}

if (!path)
  console.log('\nThe pyAgrum benchmark is skipped: ALARM_BIF does not name alarm.bif, from the bnlearn repository.');
else if (spawnSync(python, ['-c', 'import pyagrum']).status !== 0)
  console.log(`\nThe pyAgrum benchmark is skipped: ${python} has no pyagrum. Set PYTHON.`);
else compare(path);
