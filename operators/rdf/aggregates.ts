/** GROUP BY and the aggregates. */
import type { PatternOf } from '../../protocol/language/sparql/algebra.ts';
import { bucket } from '../shared/keys/grouping.ts';
import type { TermDictionary } from './dictionary.ts';
import { compareTerms } from './functions/comparison.ts';
import { add, divide } from './functions/numbers.ts';
import { columnOf, groupsOf, project, takeSolutions, type Solutions } from './solutions.ts';
import { Kind, integerOf, stringOf, type Term } from './term.ts';

type Terms = readonly (Term | undefined)[];

const sum = (terms: Terms): Term | undefined =>
  terms.reduce((total, term) => total && term && add(total, term), integerOf(0));

const extreme = (terms: Terms, sign: number): Term | undefined =>
  terms.reduce((best, term) => (term && (!best || sign * compareTerms(term, best) > 0) ? term : best), undefined);

/** Undefined among the terms is an error, which spoils a sum but is only left out of a count or an extreme. */
const AGGREGATES: Readonly<Record<string, (terms: Terms, separator: string) => Term | undefined>> = {
  count: (terms) => integerOf(terms.filter(Boolean).length),
  sum,
  avg(terms) {
    const total = sum(terms);
    return terms.length === 0 ? total : total && divide(total, integerOf(terms.length));
  },
  min: (terms) => extreme(terms, -1),
  max: (terms) => extreme(terms, 1),
  sample: (terms) => terms.find(Boolean),
  group_concat: (terms, separator) =>
    terms.every((term) => term && term.kind !== Kind.BLANK)
      ? stringOf(terms.map((term) => term?.text).join(separator))
      : undefined,
};

/** `operands` has each aggregate's values, or for `*` the columns that tell solutions apart. */
export function aggregate(
  solutions: Solutions,
  { keys, aggregates }: PatternOf<'group'>,
  operands: readonly (readonly Int32Array[])[],
  dictionary: TermDictionary,
): Solutions {
  const { length } = solutions;
  const keyColumns = keys.map((key) => columnOf(solutions, key));
  const groups = groupsOf(keyColumns, length);
  // Without GROUP BY there is one group, even of nothing.
  const size = keys.length === 0 ? 1 : groups.size;
  const keyed = project(solutions, (variable) => keys.includes(variable));
  const columns = new Map(takeSolutions(keyed, groups.firstRows).columns);
  aggregates.forEach(({ variable, name, isDistinct, operand, separator = ' ' }, at) => {
    const counted = isDistinct ? groupsOf([groups.codes, ...operands[at]], length).firstRows : undefined;
    const { rows, starts } = bucket({ codes: groups.codes, size }, counted);
    const column = new Int32Array(size).map((_, group) => {
      if (operand === undefined) return dictionary.of(integerOf(starts[group + 1] - starts[group]));
      const terms = [];
      for (let row = starts[group]; row < starts[group + 1]; row++)
        terms.push(dictionary.term(operands[at][0][rows[row]]));
      return dictionary.of(AGGREGATES[name](terms, separator));
    });
    columns.set(variable, column);
  });
  return { length: size, columns };
}
