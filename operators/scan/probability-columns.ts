/** A column that may hold the rows' probability is never passed over in silence. */
import type { Value } from '../../protocol/columns/columns.ts';
import { errorAt, type Place } from '../../protocol/errors.ts';
import { isFraction } from '../../protocol/formats/schema.ts';
import { isMissing } from '../../protocol/formats/values/values.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import type { InputColumns } from './input-columns.ts';
import type { RowReader } from './row-reader.ts';

/** These names are enough by themselves, since the values may be percentages or words. */
const PLAIN_NAME =
  /^\s*(\w+[_ .])?(conf|confidence|prob|probability|likelihood|certainty)([_ ](score|pct|percent))?\s*$/i;
/** These count together with values from 0 to 1. */
const LIKELY_NAME = /conf|prob|likelihood|score|certainty/i;

/** For a query with no probability: the error to give, if the first rows have such a column that it does not use. */
export function unusedProbability(columns: InputColumns, verb: Place): Error | undefined {
  const unused = columns.schema.columns.filter(({ name }) => !columns.isNamed(name));
  const column =
    unused.find(({ name }) => PLAIN_NAME.test(name)) ??
    unused.find((each) => each.isFraction && LIKELY_NAME.test(each.name));
  if (!column) return undefined;
  const name = spellName(column.name);
  const fix = `Write FROM input (PROBABILITY ${name}) to use it, or FROM input (PROBABILITY 1) to take every row as certain.`;
  return errorAt(verb, `The column ${name} may be the rows' probability`, fix);
}

/** Whether a column could yet turn out to be one, as the first rows had no value of it. */
export function mayBeProbability(name: string, columns: InputColumns): boolean {
  return LIKELY_NAME.test(name) && !columns.isNamed(name) && !columns.matches(name).at(0)?.looksLike;
}

/** Later rows that bring a probability must not pass for certain. With `isLenient`, only a plain name counts. */
export function reportLateProbabilities(reader: RowReader, columns: InputColumns, isLenient: boolean): void {
  for (const column of reader.rows.columns.filter((name) => mayBeProbability(name, columns))) {
    const isPlain = PLAIN_NAME.test(column);
    if (isLenient && !isPlain) continue;
    const { codes, values } = reader.values(column);
    const isThere = (value: Value): boolean => value !== null && !isMissing(String(value), reader.reading);
    const present = values.filter(isThere);
    if (present.length === 0 || !(isPlain || present.every(isFraction))) continue;
    const problem = `was not in the first rows. Write FROM input (PROBABILITY COALESCE(${spellName(column)}, 1)), or PROBABILITY 1`;
    codes.forEach((code, row) => isThere(values[code]) && reader.report({ row, column, value: values[code], problem }));
  }
}
