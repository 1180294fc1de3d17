/** The rspu: functions on Bayesian networks: definitions 6 to 8 of the paper. */
import { ValueError } from '../../../protocol/errors.ts';
import { RSPU } from '../../../protocol/terms/vocabulary.ts';
import { Inference, type Evidence } from '../../bayes/inference.ts';
import { localName, trueStateOf, type Network } from '../../bayes/network.ts';
import { cached } from '../../shared/cached.ts';
import { Kind, booleanOf, doubleOf, stringOf, type Term } from '../term.ts';
import type { Definition, Library } from './definition.ts';

/** The circuits that one call keeps, where its nodes come from the data. */
const MOST_CIRCUITS = 256;

const nameIn = (term: Term): string => (term.kind === Kind.IRI ? localName(term.text) : term.text);
const stateIn = (term: Term): string | boolean => (term.kind === Kind.BOOLEAN ? term.value === 1 : nameIn(term));
const evidenceIn = (term: Term): Evidence => (term.isNumber ? term.value : stateIn(term));

/** F beside M is no truth value. */
function termFrom(state: string, { states }: Inference): Term {
  const truth = trueStateOf(states);
  return truth < 0 ? stringOf(state) : booleanOf(state === states[truth]);
}

type Answer = (inference: Inference, evidence: Evidence[], state: Term) => Term;

export function beliefFunctions(networkNamed: (iri: string) => Network): Library {
  /** `least` arguments come before the pairs of a node and its evidence. */
  const define = (least: number, answer: Answer): Definition => ({
    least,
    most: Infinity,
    make({ constants, check }) {
      if ((constants.length - least) % 2 === 1)
        throw new ValueError('Evidence comes in pairs: a node, and what is known of it');
      const evidence: Evidence[] = Array.from({ length: (constants.length - least) / 2 }, () => 0);
      const nodes = [1, ...evidence.map((_, at) => least + 2 * at)];
      const circuits = new Map<string, Inference>();
      const inferenceFor = (terms: readonly Term[]): Inference => {
        const [target, ...observed] = nodes.map((at) => nameIn(terms[at]));
        const key = JSON.stringify([terms[0].text, target, observed]);
        if (circuits.size > MOST_CIRCUITS) circuits.clear();
        return cached(circuits, key, () => new Inference(networkNamed(terms[0].text), target, observed));
      };

      const [net, , state] = constants;
      const network = net && check(0, () => networkNamed(net.text));
      for (const at of nodes) check(at, () => constants[at] && network?.nodeNamed(nameIn(constants[at])));
      const fixed = network && nodes.every((at) => constants[at]) ? inferenceFor(constants as Term[]) : undefined;
      if (state && least === 3) check(2, () => fixed?.indexOf(stateIn(state)));

      return (terms) => {
        for (let at = 0; at < evidence.length; at++) evidence[at] = evidenceIn(terms[least + 2 * at + 1]);
        return answer(fixed ?? inferenceFor(terms), evidence, terms[2]);
      };
    },
  });
  return {
    [`${RSPU}belief`]: define(3, (inference, evidence, state) =>
      doubleOf(inference.posterior(evidence)[inference.indexOf(stateIn(state))]),
    ),
    [`${RSPU}map`]: define(2, (inference, evidence) => termFrom(inference.map(evidence), inference)),
    [`${RSPU}mle`]: define(2, (inference, evidence) => termFrom(inference.mle(evidence), inference)),
  };
}
