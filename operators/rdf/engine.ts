/** A query with its static data and its dictionary: all that one evaluation needs but the windows. */
import { expressionsOf, nodesIn, placeOf } from '../../protocol/language/sparql/algebra.ts';
import { networkNamed } from '../bayes/networks.ts';
import type { Setup } from './analysis.ts';
import { TermDictionary } from './dictionary.ts';
import { solve } from './evaluator.ts';
import { formulaOf } from './expressions.ts';
import { beliefFunctions } from './functions/beliefs.ts';
import { CASTS } from './functions/casts.ts';
import { COMPARISONS } from './functions/comparison.ts';
import { DATES } from './functions/dates.ts';
import { Moment } from './functions/definition.ts';
import { NUMBERS } from './functions/numbers.ts';
import { STRINGS } from './functions/strings.ts';
import { termFunctions } from './functions/terms.ts';
import { distributionFunctions } from './functions/uncertain.ts';
import type { Dataset, Graph } from './graph.ts';
import type { Solutions } from './solutions.ts';
import { staticDataset } from './static-data.ts';

/** Fails for a call that could never work. */
export function engineOf(setup: Setup) {
  const { source, analysis, extensions, networks } = setup;
  const { query } = analysis;
  const builtIn = Object.entries({
    ...COMPARISONS,
    ...NUMBERS,
    ...STRINGS,
    ...DATES,
    ...CASTS,
    ...termFunctions(query.base),
    ...distributionFunctions(extensions.distributions),
    ...beliefFunctions((iri) => networkNamed(iri, networks)),
  });
  const functions = new Map([...builtIn, ...extensions.functions]);
  const [dictionary, moment] = [new TermDictionary(), new Moment()];
  const environment = { dictionary, moment, functions, placeOf: (word: string) => placeOf(query, source, word) };
  const expressions = nodesIn(query.select).flatMap(expressionsOf);
  const formulas = new Map(expressions.map((expression) => [expression, formulaOf(expression, environment)]));
  let dataset: Dataset | undefined;

  /** Reads the static data, if it has not been read. That must come before any window is made. */
  const load = (): Dataset => (dataset ??= staticDataset(setup, dictionary));

  /** `isCounted` says whether errors in expressions go into the tallies. */
  function evaluate(time: number, windows: readonly Graph[], isCounted: boolean): Solutions {
    moment.start(time, isCounted);
    return solve(query.select, { ...load(), windows, analysis, dictionary, formulas, active: undefined, seeds: [] });
  }

  /** Forgets every term but those of the static data. */
  function forget(): void {
    dictionary.forget();
    dataset?.graph.forget();
    dataset?.named.forget();
  }
  return { dictionary, tallies: moment.tallies, load, evaluate, forget };
}
