/** A query with its static data and its dictionary: all that one evaluation needs but the windows. */
import type { Document, DataDocument } from '../../protocol/documents.ts';
import { placeOf, type Expression, type Node } from '../../protocol/language/sparql/algebra.ts';
import { networkNamed } from '../bayes/networks.ts';
import type { Analysis } from './analysis.ts';
import { TermDictionary } from './dictionary.ts';
import { Evaluator } from './evaluator.ts';
import { Expressions } from './expressions.ts';
import type { Extensions } from './extensions.ts';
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

export interface Setup {
  readonly source: string;
  readonly analysis: Analysis;
  readonly extensions: Extensions;
  readonly data: readonly DataDocument[];
  /** By IRI. */
  readonly networks: Readonly<Record<string, Document>>;
}

function expressionsOf(node: Node): (Expression | undefined)[] {
  if (node.type === 'filter' || node.type === 'optional') return [node.condition];
  if (node.type === 'group') return node.aggregates.map(({ operand }) => operand);
  if (node.type === 'select') return node.order.map(({ expression }) => expression);
  return node.type === 'extend' ? [node.expression] : [];
}

export class Engine {
  readonly dictionary = new TermDictionary();
  readonly #setup: Setup;
  readonly #moment = new Moment();
  readonly #expressions: Expressions;
  readonly #evaluator: Evaluator;
  #dataset: Dataset | undefined;

  /** Fails for a call that could never work. */
  constructor(setup: Setup) {
    const { source, analysis, extensions, networks } = (this.#setup = setup);
    const { query } = analysis;
    const functions = Object.entries({
      ...COMPARISONS,
      ...NUMBERS,
      ...STRINGS,
      ...DATES,
      ...CASTS,
      ...termFunctions(query.base),
      ...distributionFunctions(extensions.distributions),
      ...beliefFunctions((iri) => networkNamed(iri, networks)),
    });
    const all = new Map([...functions, ...extensions.functions]);
    this.#expressions = new Expressions(this.dictionary, all, this.#moment, (word) => placeOf(query, source, word));
    this.#evaluator = new Evaluator(analysis, this.dictionary, this.#expressions);
    for (const expression of analysis.nodes.flatMap(expressionsOf))
      if (expression !== undefined) this.#expressions.formulaOf(expression);
  }

  get tallies(): Readonly<Record<string, number>> {
    return this.#expressions.tallies;
  }

  /** Reads the static data, if it has not been read. That must come before any window is made. */
  load(): Dataset {
    if (this.#dataset) return this.#dataset;
    const { analysis, source, data, extensions } = this.#setup;
    this.#dataset = staticDataset(analysis.query, source, data, extensions.distributions, this.dictionary);
    this.dictionary.seal();
    return this.#dataset;
  }

  /** `isCounted` says whether errors in expressions go into the tallies. */
  evaluate(time: number, windows: readonly Graph[], isCounted: boolean): Solutions {
    this.#moment.start(time);
    this.#expressions.isCounting = isCounted;
    return this.#evaluator.evaluate(this.#setup.analysis.query.select, this.load(), windows);
  }

  /** Forgets every term but those of the static data. */
  forget(): void {
    this.dictionary.forget();
    this.#dataset?.graph.forget();
    this.#dataset?.named.forget();
  }
}
