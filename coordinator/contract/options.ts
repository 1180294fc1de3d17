import type { Operator } from '../../operators/operator.ts';
import type { Resources } from '../../operators/scan/resources.ts';
import type { Settings } from '../../operators/scan/scope.ts';
import type { Timeline } from '../../operators/shared/windows/timeline.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import type { Row } from '../../protocol/columns/records.ts';
import { UsageError, didYouMean, quoted } from '../../protocol/errors.ts';
import type { LineFormatName } from '../../protocol/formats/output/formats.ts';
import { durationFromText, lengthOf, type Duration } from '../../protocol/time/durations.ts';
import { Zone } from '../../protocol/time/zone.ts';
import type { Keeper } from './delivery.ts';
import type { ResourceOptions } from './resource-options.ts';

export interface QueryOptions extends Omit<Settings, keyof Resources | 'isFromVersion1'>, ResourceOptions {
  /** How far a live stream's clock stays behind its latest time: `'30 seconds'`, or a number for plain times. */
  readonly lateness?: string | number | undefined;
  /** Keeps late rows, so that they are no error: a file to add them to as NDJSON, or a function to call with each. */
  readonly late?: string | ((row: Row) => void) | undefined;
  /** `'wall'` keeps a live stream's clock moving through silence. */
  readonly clock?: 'data' | 'wall' | undefined;
  readonly inputFormat?: 'csv' | 'ndjson' | undefined;
  readonly separator?: string | undefined;
  readonly decimal?: '.' | ',' | undefined;
  readonly encoding?: string | undefined;
  /** The most rows in a batch. */
  readonly batchRows?: number | undefined;
  /** Megabytes of rows that the workers hold in all while sorting, before they use temporary files. */
  readonly sortMemory?: number | undefined;
  /** Megabytes that the workers may use in all. By default, most of what the machine and V8 allow. */
  readonly maxMemory?: number | undefined;
  /** How many boundaries of EMIT EVERY a window may be answered at between one row and the next. */
  readonly maxGap?: number | undefined;
  /** Ends the query if a worker spends longer on one batch or window of it, so that it cannot hold up others for ever. */
  readonly stepSeconds?: number | undefined;
  /** A NATS subject for `consume()` to read its rows from. */
  readonly subscribe?: string | undefined;
  /** A NATS subject that each answer is published to, exactly once, as it is read. */
  readonly publish?: string | undefined;
  /** A folder for checkpoints, or `nats:NAME` on the broker. A query that is started again with it goes on where it was. */
  readonly state?: string | undefined;
  /** The least time between checkpoints, such as `'10 seconds'`. */
  readonly checkpointEvery?: string | undefined;
  /** With `state`, the end of a live input is only a pause, unless this is set. A subject then ends where it stands. */
  readonly finish?: boolean | undefined;
  /** Called before a checkpoint is saved, to make sure of the answers that have been read so far. */
  readonly onCheckpoint?: (() => void | Promise<void>) | undefined;
  /** Where the answers are kept, if it can go back to a checkpoint. Each answer is then there exactly once. */
  readonly sink?: Sink | undefined;
  /** @internal Takes the answers that the workers can encode, in place of the iterator. */
  readonly lineSink?: LineSink | undefined;
  /** @internal */
  readonly keeper?: Keeper | undefined;
  /** Hears what the command line would say on stderr. */
  readonly onNotice?: ((notice: string) => void) | undefined;
  /** Stops the query. Its iterator then throws the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

export interface Sink {
  /** Makes the answers so far durable, and says where it stands. */
  secure(): Table | Promise<Table>;
  /** On a restart, goes back to such a point, or with undefined to the start. After a finished run nothing more will come. */
  restore(point: Table | undefined, isFinished: boolean): void | Promise<void>;
}

export interface LineSink {
  readonly format: LineFormatName;
  writeLines(header: readonly string[], lines: Uint8Array): Promise<void>;
}

interface Rule {
  readonly accepts: (value: unknown) => boolean;
  readonly expected: string;
  /** For an option of the command line too: what its value is called, how it is read, and what it does. */
  readonly flag?: { readonly value: string; readonly type?: 'number' | 'list' | 'switch'; readonly help: string };
}

const isText = (value: unknown): value is string => typeof value === 'string';

function choice(choices: string[], help: string): Rule {
  const expected = choices.map(quoted).join(' or ');
  return { accepts: (value) => choices.includes(value as string), expected, flag: { value: choices.join('|'), help } };
}

function count(value: string, help: string): Rule {
  const accepts = (given: unknown): boolean => Number.isInteger(given) && (given as number) >= 1;
  return { accepts, expected: 'a whole number from 1 up', flag: { value, type: 'number', help } };
}

function subject(help: string): Rule {
  const accepts = (value: unknown): boolean =>
    isText(value) && value.length <= 200 && /^[^\s.*>$_][^\s.*>]*(\.[^\s.*>]+)*$/.test(value);
  return { accepts, expected: 'a subject without wildcards, such as sensors.north', flag: { value: 'SUBJECT', help } };
}

const isPath = (value: unknown): boolean => isText(value) || value instanceof URL;
const isContent = (value: unknown): boolean => isPath(value) || isText((value as { text?: unknown } | null)?.text);

/** `NAME=FILE` strings, or an object by name. */
function named(accepts: (value: unknown) => boolean, value: string, help: string): Rule {
  return {
    accepts: (given) =>
      Array.isArray(given)
        ? given.every(isText)
        : typeof given === 'object' && Object.values(given ?? [0]).every(accepts),
    expected: 'an object of paths by name',
    flag: { value, type: 'list', help },
  };
}

function isEncoding(label: unknown): boolean {
  try {
    return isText(label) && new TextDecoder(label).encoding !== '';
  } catch {
    return false;
  }
}

/** Every option, once: the library checks against this table, and the command line makes its flags and help from it. */
export const OPTIONS: Readonly<Record<keyof QueryOptions, Rule>> = {
  timezone: {
    accepts: (value) => isText(value) && Zone.of({ timezone: value }).name === value,
    expected: 'a time zone',
    flag: { value: 'ZONE', help: 'places days, and times without an offset (default UTC)' },
  },
  repeatedHour: choice(
    ['earlier', 'later'],
    'what a local time means in the hour that comes twice (default: an error)',
  ),
  missing: {
    accepts: (value) => Array.isArray(value) && value.every(isText),
    expected: 'a list of strings',
    flag: { value: 'TEXT', type: 'list', help: 'one more spelling of a missing value; may be repeated' },
  },
  onError: choice(['stop', 'skip'], 'what an unreadable row does (default stop)'),
  inputFormat: choice(['csv', 'ndjson'], 'default: told from the first bytes'),
  separator: {
    accepts: (value) => isText(value) && /^[\t -!#-~]$/.test(value),
    expected: 'one ASCII character',
    flag: { value: 'CHAR', help: 'between the fields of a CSV file (default: told from the header)' },
  },
  decimal: choice(['.', ','], 'the decimal mark of a CSV file (default: told from the first rows)'),
  encoding: {
    accepts: isEncoding,
    expected: 'an encoding, such as windows-1252',
    flag: { value: 'NAME', help: 'of text input (default utf-8)' },
  },
  lateness: {
    accepts: (value) =>
      isText(value) ? durationFromText(value) !== undefined : Number.isFinite(value) && (value as number) >= 0,
    expected: "a duration, such as '30 seconds' or 10",
    flag: { value: 'DURATION', help: 'how long a pipe waits for rows that are out of order (default 0)' },
  },
  late: {
    accepts: (value) => isText(value) || typeof value === 'function',
    expected: 'a path or a function',
    flag: { value: 'FILE', help: 'adds late rows to this file, so that they are no error' },
  },
  clock: choice(['data', 'wall'], "wall keeps a pipe's clock moving through silence (default data)"),
  precision: {
    accepts: (value) => typeof value === 'number' && value >= 1e-6 && value <= 1,
    expected: 'a number from 0.000001 to 1',
    flag: { value: 'W', type: 'number', help: "narrows a confidence's low and high to this width" },
  },
  stream: named(
    (paths) => [paths].flat().every(isPath),
    'IRI=FILE',
    'an RDF stream, in TriG or N-Quads; may be repeated',
  ),
  data: {
    accepts: (value) => Array.isArray(value) && value.every((item) => isContent(item) || 'quads' in Object(item)),
    expected: 'a list of paths, { text } or { quads }',
    flag: { value: '[IRI=]FILE', type: 'list', help: 'static RDF, or with IRI a named graph; may be repeated' },
  },
  network: named(isContent, 'NAME=FILE', 'a Bayesian network, in BIF or XDSL; may be repeated'),
  extension: {
    accepts: (value) => Array.isArray(value) && value.every(isPath),
    expected: 'a list of paths',
    flag: { value: 'FILE', type: 'list', help: 'a module that adds functions and distributions to RSP-QL*' },
  },
  results: { ...choice(['values', 'sparql-json'], ''), flag: undefined },
  batchRows: count('N', 'the most rows in a batch'),
  sortMemory: count('MB', 'for sorting, before temporary files are used (default 512)'),
  keepRows: { accepts: (value) => typeof value === 'boolean', expected: 'true or false' },
  maxMemory: count('MB', 'for the workers in all; past it the run stops (default: most of what there is)'),
  maxGap: count('N', 'the most boundaries to answer at between two rows (default 1000000)'),
  stepSeconds: {
    accepts: (value) => typeof value === 'number' && value > 0 && value < 1e6,
    expected: 'a number above 0',
  },
  subscribe: subject('reads the rows from this subject of the broker'),
  publish: subject('publishes the answers to this subject, and not to stdout'),
  state: {
    accepts: (value) => isText(value) && value !== '',
    expected: 'a path',
    flag: { value: 'DIR|nats:NAME', help: 'keeps checkpoints there, so that the same command resumes' },
  },
  checkpointEvery: {
    accepts: (value) => isText(value) && durationFromText(value)?.unit !== undefined,
    expected: "a duration, such as '10 seconds'",
    flag: { value: 'DURATION', help: 'the least time between checkpoints (default 1 second)' },
  },
  finish: {
    accepts: (value) => typeof value === 'boolean',
    expected: 'true or false',
    flag: { value: '', type: 'switch', help: "with --state, a pipe's end closes the last windows; ends a subject" },
  },
  onCheckpoint: { accepts: (value) => typeof value === 'function', expected: 'a function' },
  sink: {
    accepts: (value) => typeof (value as Sink | null)?.secure === 'function',
    expected: 'an object with secure and restore',
  },
  keeper: { accepts: (value) => typeof (value as Keeper | null)?.recall === 'function', expected: 'a Keeper' },
  lineSink: {
    accepts: (value) => typeof (value as LineSink | null)?.writeLines === 'function',
    expected: 'a LineSink',
  },
  onNotice: { accepts: (value) => typeof value === 'function', expected: 'a function' },
  signal: { accepts: (value) => value instanceof AbortSignal, expected: 'an AbortSignal' },
};

export function checkOptions(options: QueryOptions, spell = (name: string) => name): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name))
      throw new UsageError(`Unknown option ${name}. ${didYouMean(name, Object.keys(OPTIONS))}`.trim());
    const { accepts, expected } = OPTIONS[name as keyof QueryOptions];
    if (value !== undefined && !accepts(value))
      throw new UsageError(`${spell(name)} must be ${expected}, not ${quoted(value)}.`);
  }
}

export function settingsFrom({
  timezone,
  repeatedHour,
  missing,
  onError,
  precision,
  keepRows,
}: QueryOptions): Settings {
  return { timezone, repeatedHour, missing, onError, precision, keepRows };
}

export function checkpointMilliseconds({ checkpointEvery }: QueryOptions, defaultSeconds: number): number {
  if (checkpointEvery === undefined) return 1000 * defaultSeconds;
  // Timers take at most 2³¹ milliseconds.
  return Math.min(lengthOf(durationFromText(checkpointEvery) as Duration), 2 ** 30);
}

/** The longest step forward in time that does not call for more answers than are allowed. */
export function longestJump({ maxGap = 1_000_000 }: QueryOptions, { repeats }: Operator): number {
  return repeats && repeats.within > maxGap * repeats.every ? maxGap * repeats.every : Infinity;
}

export function latenessFrom({ lateness = 0 }: QueryOptions, timeline: Timeline | undefined): number {
  const duration = typeof lateness === 'number' ? { amount: lateness } : durationFromText(lateness);
  if (!timeline || !duration || duration.amount === 0) return 0;
  if (timeline.isDated === (duration.unit !== undefined)) return lengthOf(duration);
  const fix = timeline.isDated
    ? `dates, so it needs a unit, as in '${duration.amount} seconds'`
    : 'plain numbers, so it takes no unit';
  throw new UsageError(`The lateness does not suit the times. They are ${fix}.`);
}
