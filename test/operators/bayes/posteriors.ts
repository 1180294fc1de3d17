/**
 * Holds inference to posteriors from pyAgrum: `tsx test/operators/bayes/posteriors.ts FOLDER`, where FOLDER has BIF
 * files and an expected.json. Each question is asked after another with other evidence, which must leave no trace.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Inference, readNetwork } from 'manyworlds/operators';

const TOLERANCE = 1e-6;
const read = (name) => readFileSync(join(process.argv[2], name), 'utf8');

const errors = JSON.parse(read('expected.json')).cases.map(
  ({ network, hard, likelihood, target, states, posterior }) => {
    const evidence = [...Object.entries(hard), ...Object.entries(likelihood)];
    const net = readNetwork(read(`${network}.bif`));
    const inference = new Inference(
      net,
      target,
      evidence.map(([node]) => node),
    );
    inference.posterior(evidence.map(([node]) => net.nodes[net.nodeNamed(node)].states.map((_, at) => at + 1)));
    const found = inference.posterior(evidence.map(([, value]) => value));
    const error = Math.max(...states.map((state, at) => Math.abs(found[inference.indexOf(state)] - posterior[at])));
    if (!(error <= TOLERANCE))
      console.log(`${network}, ${target}: ${found.join(', ')} should be ${posterior.join(', ')}`);
    return error;
  },
);
const agreeing = errors.filter((error) => error <= TOLERANCE).length;
console.log(
  `${agreeing} of ${errors.length} posteriors agree. The largest difference is ${Math.max(...errors).toPrecision(2)}.`,
);
process.exitCode = agreeing > 0 && agreeing === errors.length ? 0 : 1;
