/** The columns that a query takes for its time, probability and type when FROM does not name them. */
import { errorAt, type Place } from '../../protocol/errors.ts';
import type { From } from '../../protocol/syntax/clauses.ts';
import { spellName } from '../../protocol/syntax/tokens.ts';
import type { Reference } from '../../protocol/syntax/tree.ts';
import type { InputColumns } from './input-columns.ts';

export const DEFAULT_COLUMNS = { time: ['time'], probability: ['prob', 'probability'], type: ['type'] } as const;

const LIKELY = {
  time: /time|date|^(ts|t|year|day|epoch|when)$/i,
  type: /type|kind|event|class|label|name/i,
  probability: /^(\w+[_ .])?(conf|confidence|prob|probability|likelihood|certainty)([_ ](score|pct|percent))?$/i,
};

export const mayBeProbability = (column: string): boolean => LIKELY.probability.test(column.trim());

function referenceTo(name: string): Reference {
  const source = spellName(name);
  return { kind: 'reference', path: [{ name }], place: { source, start: 0, end: source.length } };
}

export function withDefaults(from: From, columns: InputColumns, verb: Place): From {
  const fallback = (part: keyof typeof DEFAULT_COLUMNS): Reference | undefined => {
    const column = DEFAULT_COLUMNS[part].flatMap((name) => columns.matches(name)).at(0);
    return column && referenceTo(column.name);
  };
  const probability = from.probability ?? fallback('probability');
  const ignored = columns.schema.columns.find(({ name }) => !probability && mayBeProbability(name));
  if (ignored) {
    const name = spellName(ignored.name);
    const fix = `Write FROM input (PROBABILITY ${name}) to use it, or FROM input (PROBABILITY 1) to take every row as certain.`;
    throw errorAt(verb, `The column ${name} may be the rows' probability`, fix);
  }
  return { ...from, probability, time: from.time ?? fallback('time'), type: from.type ?? fallback('type') };
}

/** The error for a query that needs a time or a type, and has no column for it. */
export function missingPart(part: 'time' | 'type', columns: InputColumns, place: Place): Error {
  const all = columns.schema.columns;
  const dated = all.filter(({ looksLike }) => part === 'time' && looksLike === 'date');
  const guess = dated.at(0) ?? all.find(({ name }) => LIKELY[part].test(name));
  const fix = `Start the query with FROM input (${part.toUpperCase()} ${guess ? spellName(guess.name) : '…'}). ${columns.describe()}`;
  return errorAt(place, `This needs a ${part}, and no column is called ${part}`, fix);
}
