/** What a client may say about a query. Nothing in it can name a file, a connection or code. */
import type { Statement } from '../../../operators/statement.ts';
import { UsageError, didYouMean, quoted } from '../../../protocol/errors.ts';
import { parseFrom } from '../../../protocol/language/clauses.ts';
import { Parser } from '../../../protocol/language/parser.ts';
import { isSparql } from '../../../protocol/language/sparql/recognition.ts';
import { durationFromText, lengthOf } from '../../../protocol/time/durations.ts';
import { checkOptions, type QueryOptions } from '../../contract/options.ts';

const SAFE = ['timezone', 'repeatedHour', 'lateness', 'clock', 'missing', 'separator', 'decimal', 'precision'] as const;
const KNOWN = [...SAFE, 'ahead'];

/** The files that whoever starts the server gives to its queries. */
export type Provisions = Pick<QueryOptions, 'data' | 'network' | 'extension' | 'maxMemory' | 'checkpointEvery'>;

export interface Definition {
  readonly name: string;
  readonly text: string;
  readonly options: Pick<QueryOptions, (typeof SAFE)[number]> & {
    /** How far past a body's arrival its dates may be. */
    readonly ahead?: string;
  };
  /** The name of its folder. A query that is replaced gets another. */
  readonly id: string;
  readonly streams: readonly string[];
  /** For each of its streams, the number of the first body that it reads. */
  readonly starts: readonly number[];
  /** How many answers were given under its name before it. */
  readonly answersBefore?: number | undefined;
}

export function optionsFrom(parameters: Readonly<Record<string, string[]>>): Definition['options'] {
  const entries = Object.entries(parameters).map(([name, values]): [string, unknown] => {
    if (!KNOWN.includes(name))
      throw new UsageError(`Unknown option ${name}. ${didYouMean(name, KNOWN)}There are ${KNOWN.join(', ')}.`);
    return [name, name === 'missing' ? values : name === 'precision' ? Number(values.at(-1)) : values.at(-1)];
  });
  const options = Object.fromEntries(entries.toSorted(([a], [b]) => a.localeCompare(b)));
  checkOptions(engineOptions(options));
  millisecondsAhead(options);
  return options;
}

export function engineOptions(options: Definition['options']): QueryOptions {
  return Object.fromEntries(SAFE.map((name) => [name, options[name]]));
}

export function millisecondsAhead({ ahead = '1 day' }: Definition['options']): number {
  const duration = durationFromText(ahead);
  if (duration?.unit === undefined)
    throw new UsageError(`ahead must be a duration, such as '10 days', not ${quoted(ahead)}.`);
  return lengthOf(duration);
}

export function provisionsFor(text: string, provisions: Provisions): Provisions {
  return isSparql(text) ? provisions : { ...provisions, data: undefined, extension: undefined };
}

export function streamsOf(text: string, { sparql }: Statement): readonly string[] {
  if (sparql?.streams.length === 0)
    throw new UsageError('This query has no window, so it reads no stream. Use manyworlds run for it.');
  return sparql?.streams ?? [parseFrom(new Parser(text)).name ?? 'input'];
}
