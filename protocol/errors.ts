import { closest, distance } from 'fastest-levenshtein';

/** An error whose message is all that a user needs: it is shown without a stack trace. */
export class ManyworldsError extends Error {
  override name = 'ManyworldsError';
}

/** The options or the calls are wrong. */
export class UsageError extends ManyworldsError {
  override name = 'UsageError';
}

/** The query is bad, or does not fit the input's columns. */
export class QueryError extends ManyworldsError {
  override name = 'QueryError';
}

/** The input holds something that the query cannot use. */
export class DataError extends ManyworldsError {
  override name = 'DataError';
}

/** One value cannot be used. Whoever catches this knows the row, and says where it is. */
export class ValueError extends DataError {}

/** A stretch of a query's text. */
export interface Place {
  readonly source: string;
  readonly start: number;
  readonly end: number;
}

const EXCERPT_REACH = 70;
const LONGEST_SLIP = 200;

/** An error that shows the query's line, a caret under `place`, and the likely fix. */
export function errorAt({ source, start, end }: Place, problem: string, fix?: string): QueryError {
  const linesBefore = source.slice(0, start).split('\n');
  const lead = linesBefore[linesBefore.length - 1];
  const before = lead.slice(-EXCERPT_REACH);
  const [after] = source.slice(start, start + EXCERPT_REACH).split(/\r?\n/);
  const caret = '^'.repeat(Math.max(1, Math.min(end - start, after.length)));
  const lines = [
    `${problem} (line ${linesBefore.length}, column ${lead.length + 1})`,
    `  ${before}${after}`,
    `  ${before.replaceAll(/[^\t]/g, ' ')}${caret}`,
  ];
  return new QueryError([...lines, ...(fix ? [fix] : [])].join('\n'));
}

/** The candidate that `word` is likely a slip for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0 || word.length > LONGEST_SLIP) return undefined;
  const typed = word.toLowerCase();
  const folded = candidates.map((candidate) => candidate.toLowerCase());
  const swapAt = (at: number): string => typed.slice(0, at) + typed[at + 1] + typed[at] + typed.slice(at + 2);
  const swaps = Array.from(typed.slice(1), (_, at) => swapAt(at));
  const swapped = folded.findIndex((candidate) => swaps.includes(candidate));
  if (swapped >= 0) return candidates[swapped];
  const best = closest(typed, folded);
  const allowed = typed.length <= 4 ? 1 : Math.max(2, typed.length / 3);
  return distance(typed, best) <= Math.min(allowed, typed.length - 1) ? candidates[folded.indexOf(best)] : undefined;
}

/** "Did you mean …? ", or nothing. */
export function didYouMean(word: string, candidates: readonly string[]): string {
  const guess = nearest(word, candidates);
  return guess === undefined ? '' : `Did you mean ${guess}? `;
}

/** A user's value, cut short and with control characters escaped, for a message. */
export function quoted(value: unknown): string {
  const text = typeof value === 'object' ? JSON.stringify(value) : String(value as string);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** With commas between the thousands. `toLocaleString` would take longer to start than a small query takes. */
export function grouped(count: number): string {
  return String(count).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function errorFrom(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** The result of `work`, or undefined if it throws an error of this kind. */
export function unless<T>(kind: typeof ManyworldsError, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof kind) return undefined;
    throw error;
  }
}
