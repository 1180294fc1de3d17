import { readFileSync } from 'node:fs';
import { parseArgs, type ParseArgsConfig } from 'node:util';
import { UsageError, didYouMean, errorFrom, quoted } from '../../../protocol/errors.ts';
import { unreadable } from '../../connectors/byte-readers.ts';
import { OPTIONS, checkOptions, type QueryOptions } from '../../contract/options.ts';
import type { ServerOptions } from '../server/server.ts';

export const FORMATS = ['table', 'ndjson', 'csv', 'sparql-json'] as const;

export interface QueryCommand {
  readonly name: 'run' | 'check';
  readonly text: string;
  readonly queryFile?: string | undefined;
  /** `-` is standard input. */
  readonly inputs: readonly string[];
  readonly workers: number | undefined;
  readonly nats: string | undefined;
  readonly format: (typeof FORMATS)[number] | undefined;
  readonly output: string | undefined;
  readonly report: string | undefined;
  readonly overwrites: boolean;
  readonly isQuiet: boolean;
  readonly options: QueryOptions;
}

export interface ServeCommand extends ServerOptions {
  readonly name: 'serve';
}

export interface WorkerCommand {
  readonly name: 'worker';
  readonly nats: string;
  readonly workers: number | undefined;
  readonly extension: readonly string[] | undefined;
}

export type Command =
  QueryCommand | ServeCommand | WorkerCommand | { readonly name: 'help' } | { readonly name: 'version' };

export const flagFor = (option: string): string => option.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

const QUERY_FLAGS = Object.entries(OPTIONS).flatMap(([option, { flag }]) =>
  flag ? [{ option, type: flag.type }] : [],
);

const FLAGS = {
  execute: { type: 'string', short: 'e' },
  workers: { type: 'string' },
  nats: { type: 'string' },
  format: { type: 'string' },
  output: { type: 'string', short: 'o' },
  port: { type: 'string' },
  host: { type: 'string' },
  report: { type: 'string' },
  overwrite: { type: 'boolean' },
  quiet: { type: 'boolean', short: 'q' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
  ...Object.fromEntries(
    QUERY_FLAGS.map(({ option, type }) => [
      flagFor(option),
      { type: type === 'switch' ? 'boolean' : 'string', multiple: type === 'list' } as const,
    ]),
  ),
} satisfies ParseArgsConfig['options'];

/** Not strict, so that a value may start with a dash: `--missing -999`, or a query that opens with a comment. */
function parse(args: string[]): { values: Partial<Record<string, unknown>>; positionals: string[] } {
  const { values, positionals, tokens } = parseArgs({
    args,
    options: FLAGS,
    allowPositionals: true,
    strict: false,
    tokens: true,
  });
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const known = Object.keys(FLAGS).map((flag) => `--${flag}`);
    if (!Object.hasOwn(FLAGS, token.name))
      throw new UsageError(
        `Unknown option ${token.rawName}. ${didYouMean(token.rawName, known)}See manyworlds --help.`,
      );
    const takesValue = FLAGS[token.name as keyof typeof FLAGS].type === 'string';
    if (takesValue && (token.value === undefined || known.includes(token.value)))
      throw new UsageError(`${token.rawName} needs a value.`);
  }
  return { values, positionals };
}

const numberFrom = (text: unknown): unknown =>
  typeof text === 'string' && text.trim() && Number.isFinite(+text) ? +text : text;

const DATA_FILE = /\.(csv|tsv|(nd)?json|jsonl|arrows?|parquet|trig|nq|gz)$/i;

function queryIn(path: string | undefined, name: string): string {
  if (path === undefined)
    throw new UsageError(`Give a query: manyworlds ${name} QUERY_FILE INPUT, or manyworlds ${name} -e 'TEXT' INPUT.`);
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw /\s/.test(path) && 'code' in errorFrom(error)
      ? new UsageError(`There is no file ${quoted(path)}. Put -e before a query's text.`)
      : unreadable(path, error);
  }
}

function workerCommand(values: Partial<Record<string, unknown>>, rest: string[]): WorkerCommand {
  const { nats, workers, extension, ...others } = values;
  if (typeof nats !== 'string' || rest.length + Object.keys(others).length > 0)
    throw new UsageError('A node is started as: manyworlds worker --nats URL [--workers N] [--extension FILE].');
  return {
    name: 'worker',
    nats,
    workers: numberFrom(workers) as number | undefined,
    extension: extension as string[] | undefined,
  };
}

const SERVE_FLAGS = 'port host state workers nats data network extension max-memory checkpoint-every'.split(' ');

function serveCommand(values: Partial<Record<string, unknown>>, options: QueryOptions, rest: string[]): ServeCommand {
  const { state, data, network, extension, maxMemory, checkpointEvery } = options;
  const other = Object.keys(values).find((flag) => !SERVE_FLAGS.includes(flag));
  if (other !== undefined || rest.length > 0)
    throw new UsageError(
      `serve takes no ${other ? `--${other}` : quoted(rest[0])}. Queries, their options and their rows come over HTTP.`,
    );
  if (state === undefined || state.startsWith('nats:'))
    throw new UsageError('Give the server a folder to keep its queries in: --state DIR.');
  const port = numberFrom(values.port ?? '8080') as number;
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new UsageError(`--port must be a whole number from 0 to 65535, not ${quoted(port)}.`);
  return {
    name: 'serve',
    state,
    port,
    host: values.host as string | undefined,
    nats: values.nats as string | undefined,
    workers: numberFrom(values.workers) as number | undefined,
    provisions: { data, network, extension, maxMemory, checkpointEvery },
  };
}

export function commandFrom(args: string[]): Command {
  const { values, positionals } = parse(args);
  const [name, ...rest] = positionals;
  if (values.version) return { name: 'version' };
  if (values.help || name === undefined || name === 'help') return { name: 'help' };
  if (name === 'worker') return workerCommand(values, rest);
  if (name !== 'run' && name !== 'check' && name !== 'serve')
    throw new UsageError(
      `Unknown command ${name}. ${didYouMean(name, ['run', 'check', 'serve', 'worker', 'bench'])}See manyworlds --help.`,
    );

  const given = QUERY_FLAGS.map(({ option, type }) => [
    option,
    type === 'number' ? numberFrom(values[flagFor(option)]) : values[flagFor(option)],
  ]);
  const options = Object.fromEntries(given) as QueryOptions;
  const separator = /^(tab|\\t)$/i.test(options.separator ?? '') ? '\t' : options.separator;
  checkOptions({ ...options, separator }, (option) => `--${flagFor(option)}`);
  if (name === 'serve') return serveCommand(values, options, rest);
  if (values.port !== undefined || values.host !== undefined)
    throw new UsageError('--port and --host are for manyworlds serve.');
  const format = FORMATS.find((known) => known === values.format);
  if (values.format !== undefined && !format)
    throw new UsageError(`--format must be ${FORMATS.join(' or ')}, not ${quoted(values.format)}.`);
  const queryFile = values.execute === undefined ? rest.shift() : undefined;
  // With no input named and none piped, such a file was meant as the input.
  const isDataAlone = rest.length === 0 && DATA_FILE.test(queryFile ?? '') && process.stdin.isTTY;
  const text = (values.execute as string | undefined) ?? queryIn(isDataAlone ? undefined : queryFile, name);
  if (rest.length > 1 && rest.includes('-')) throw new UsageError('Read either files or standard input, not both.');
  if (options.subscribe !== undefined && rest.length > 0)
    throw new UsageError('Read either files or a subject, not both.');
  return {
    name,
    text,
    queryFile,
    inputs: rest,
    workers: numberFrom(values.workers) as number | undefined,
    nats: values.nats as string | undefined,
    format,
    output: values.output as string | undefined,
    report: values.report as string | undefined,
    overwrites: values.overwrite === true,
    isQuiet: values.quiet === true,
    options: { ...options, separator, results: format === 'sparql-json' ? format : undefined },
  };
}
