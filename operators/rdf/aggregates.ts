/** GROUP BY and the aggregates. */
import type { Aggregate, Variable } from '../../protocol/language/sparql/algebra.ts';
import { bucket } from '../shared/keys/grouping.ts';
import type { TermDictionary } from './dictionary.ts';
import { compareTerms } from './functions/comparison.ts';
import { add, divide } from './functions/numbers.ts';
import { columnOf, groupsOf, project, takeSolutions, withColumn, type Solutions } from './solutions.ts';
import { Kind, integerOf, stringOf, type Term } from './term.ts';

type Terms = readonly (Term | undefined)[];

const sum = (terms: Terms): Term | undefined =>
  terms.reduce((total, term) => total && term && add(total, term), integerOf(0));

function extreme(sign: number): (terms: Terms) => Term | undefined {
  return (terms) =>
    terms.reduce((best, term) => (term && (!best || sign * compareTerms(term, best) > 0) ? term : best), undefined);
}

/** Undefined among the terms is an error, which spoils a sum but is only left out of a count or an extreme. */
const AGGREGATES: Readonly<Record<string, (terms: Terms, separator: string) => Term | undefined>> = {
  count: (terms) => integerOf(terms.filter(Boolean).length),
  sum,
  avg(terms) {
    const total = sum(terms);
    return terms.length === 0 ? total : total && divide(total, integerOf(terms.length));
  },
  min: extreme(-1),
  max: extreme(1),
  sample: (terms) => terms.find(Boolean),
  group_concat: (terms, separator) =>
    terms.every((term) => term && term.kind !== Kind.BLANK)
      ? stringOf(terms.map((term) => term?.text).join(separator))
      : undefined,
};

/** `operands` has each aggregate's values, or for `*` the columns that tell solutions apart. */
export function aggregate(
  solutions: Solutions,
  keys: readonly Variable[],
  aggregates: readonly Aggregate[],
  operands: readonly (readonly Int32Array[])[],
  dictionary: TermDictionary,
): Solutions {
  const { length } = solutions;
  const groups = groupsOf(
    keys.map((key) => columnOf(solutions, key)),
    length,
  );
  // Without GROUP BY there is one group, even of nothing.
  const size = keys.length === 0 ? 1 : groups.size;
  const keyed = takeSolutions(
    project(solutions, (variable) => keys.includes(variable)),
    groups.firstRows,
  );
  return aggregates.reduce<Solutions>(
    (result, { variable, name, isDistinct, operand, separator = ' ' }, at) => {
      const counted = isDistinct ? groupsOf([groups.codes, ...operands[at]], length).firstRows : undefined;
      const { rows, starts } = bucket({ codes: groups.codes, size }, counted);
      const column = new Int32Array(size).map((_, group) => {
        if (operand === undefined) return dictionary.of(integerOf(starts[group + 1] - starts[group]));
        const terms = [];
        for (let row = starts[group]; row < starts[group + 1]; row++)
          terms.push(dictionary.term(operands[at][0][rows[row]]));
        return dictionary.of(AGGREGATES[name](terms, separator));
      });
      return withColumn(result, variable, column);
    },
    { ...keyed, length: size },
  );
}
