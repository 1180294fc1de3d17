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
import { isPath, type ResourceOptions } from './resource-options.ts';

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

type Test = (value: unknown) => boolean;
type Rule = readonly [expected: string, accepts: Test];

const isText = (value: unknown): value is string => typeof value === 'string';
const isContent: Test = (value) => isPath(value) || isText((value as { text?: unknown } | null)?.text);
const isListOf = (value: unknown, accepts: Test): boolean => Array.isArray(value) && value.every(accepts);
const hasMethod = (value: unknown, name: string): boolean => typeof Reflect.get(Object(value), name) === 'function';

function isEncoding(label: unknown): boolean {
  try {
    return isText(label) && new TextDecoder(label).encoding !== '';
  } catch {
    return false;
  }
}

const choice = (...all: string[]): Rule => [all.map(quoted).join(' or '), (value) => all.includes(value as string)];

/** `NAME=FILE` strings, or an object by name. */
const named = (accepts: Test): Rule => [
  'an object of paths by name',
  (value) =>
    Array.isArray(value)
      ? value.every(isText)
      : typeof value === 'object' && Object.values(value ?? [0]).every(accepts),
];

const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
const COUNT: Rule = ['a whole number from 1 up', (value) => Number.isInteger(value) && (value as number) >= 1];
const SUBJECT: Rule = [
  'a subject without wildcards, such as sensors.north',
  (value) => isText(value) && value.length <= 200 && /^[^\s.*>$_][^\s.*>]*(\.[^\s.*>]+)*$/.test(value),
];

/** What each option accepts. */
export const RULES: Readonly<Record<keyof QueryOptions, Rule>> = {
  timezone: ['a time zone', (value) => isText(value) && Zone.of({ timezone: value }).name === value],
  repeatedHour: choice('earlier', 'later'),
  missing: ['a list of strings', (value) => isListOf(value, isText)],
  onError: choice('stop', 'skip'),
  inputFormat: choice('csv', 'ndjson'),
  separator: ['one ASCII character', (value) => isText(value) && /^[\t -!#-~]$/.test(value)],
  decimal: choice('.', ','),
  encoding: ['an encoding, such as windows-1252', isEncoding],
  lateness: [
    "a duration, such as '30 seconds' or 10",
    (value) => (isText(value) ? !!durationFromText(value) : Number.isFinite(value) && (value as number) >= 0),
  ],
  late: ['a path or a function', (value) => isText(value) || typeof value === 'function'],
  clock: choice('data', 'wall'),
  precision: ['a number from 0.000001 to 1', (value) => typeof value === 'number' && value >= 1e-6 && value <= 1],
  stream: named((paths) => [paths].flat().every(isPath)),
  data: [
    'a list of paths, { text } or { quads }',
    (value) => isListOf(value, (item) => isContent(item) || 'quads' in Object(item)),
  ],
  network: named(isContent),
  extension: ['a list of paths', (value) => isListOf(value, isPath)],
  results: choice('values', 'sparql-json'),
  batchRows: COUNT,
  sortMemory: COUNT,
  keepRows: BOOLEAN,
  maxMemory: COUNT,
  maxGap: COUNT,
  stepSeconds: ['a number above 0', (value) => typeof value === 'number' && value > 0 && value < 1e6],
  subscribe: SUBJECT,
  publish: SUBJECT,
  state: ['a path', (value) => isText(value) && value !== ''],
  checkpointEvery: ["a duration, such as '10 seconds'", (value) => isText(value) && !!durationFromText(value)?.unit],
  finish: BOOLEAN,
  onCheckpoint: FUNCTION,
  sink: ['an object with secure and restore', (value) => hasMethod(value, 'secure')],
  keeper: ['a Keeper', (value) => hasMethod(value, 'recall')],
  lineSink: ['a LineSink', (value) => hasMethod(value, 'writeLines')],
  onNotice: FUNCTION,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
};

export function checkOptions(options: QueryOptions, spell = (name: string) => name): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(RULES, name))
      throw new UsageError(`Unknown option ${name}. ${didYouMean(name, Object.keys(RULES))}`.trim());
    const [expected, accepts] = RULES[name as keyof QueryOptions];
    if (value !== undefined && !accepts(value))
      throw new UsageError(`${spell(name)} must be ${expected}, not ${quoted(value)}.`);
  }
}

export function settingsFrom(options: QueryOptions): Settings {
  const { timezone, repeatedHour, missing, onError, precision, keepRows } = options;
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
