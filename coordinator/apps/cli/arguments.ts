import { readFileSync } from 'node:fs';
import { UsageError, didYouMean, errorFrom, quoted } from '../../../protocol/errors.ts';
import { unreadable } from '../../connectors/byte-readers.ts';
import { RULES, checkOptions, type QueryOptions } from '../../contract/options.ts';
import { FORMATS, flagFor, parseFlags, type Flags } from './flags.ts';

export type QueryCommand = ReturnType<typeof queryCommand>;
export type ServeCommand = ReturnType<typeof serveCommand>;
export type WorkerCommand = ReturnType<typeof workerCommand>;

const COMMANDS = ['run', 'check', 'serve', 'worker', 'bench'];
const SERVE_FLAGS = 'port host state workers nats data network extension maxMemory checkpointEvery'.split(' ');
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

/** Those of the flags that are the library's options too. */
function optionsAmong(flags: Flags): QueryOptions {
  const options = Object.fromEntries(Object.keys(RULES).map((name) => [name, flags[name as keyof QueryOptions]]));
  if (/^(tab|\\t)$/i.test(flags.separator ?? '')) options.separator = '\t';
  checkOptions(options, flagFor);
  return options;
}

/** An input of `-` is standard input. */
function queryCommand(name: 'run' | 'check', flags: Flags, inputs: string[]) {
  const { execute, workers, nats, output, report } = flags;
  const given = optionsAmong(flags);
  if ('port' in flags || 'host' in flags) throw new UsageError('--port and --host are for manyworlds serve.');
  const format = FORMATS.find((known) => known === flags.format);
  if (flags.format !== undefined && !format)
    throw new UsageError(`--format must be ${FORMATS.join(' or ')}, not ${quoted(flags.format)}.`);
  const queryFile = execute === undefined ? inputs.shift() : undefined;
  // With no input named and none piped, such a file was meant as the input.
  const isDataAlone = inputs.length === 0 && DATA_FILE.test(queryFile ?? '') && process.stdin.isTTY;
  const text = execute ?? queryIn(isDataAlone ? undefined : queryFile, name);
  if (inputs.length > 1 && inputs.includes('-')) throw new UsageError('Read either files or standard input, not both.');
  if ('subscribe' in flags && inputs.length > 0) throw new UsageError('Read either files or a subject, not both.');
  const options: QueryOptions = { ...given, results: format === 'sparql-json' ? format : undefined };
  const [overwrites, isQuiet] = [flags.overwrite === true, flags.quiet === true];
  return { name, text, queryFile, inputs, workers, nats, format, output, report, overwrites, isQuiet, options };
}

function serveCommand(flags: Flags, rest: string[]) {
  const { state, data, network, extension, maxMemory, checkpointEvery } = optionsAmong(flags);
  const { port = 8080, host = '127.0.0.1', nats, workers } = flags;
  const other = Object.keys(flags).find((name) => !SERVE_FLAGS.includes(name));
  if (other !== undefined || rest.length > 0)
    throw new UsageError(
      `serve takes no ${other ? flagFor(other) : quoted(rest[0])}. Queries, their options and their rows come over HTTP.`,
    );
  if (state === undefined || state.startsWith('nats:'))
    throw new UsageError('Give the server a folder to keep its queries in: --state DIR.');
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw new UsageError(`--port must be a whole number from 0 to 65535, not ${quoted(port)}.`);
  const provisions = { data, network, extension, maxMemory, checkpointEvery };
  return { name: 'serve', state, port, host, nats, workers, provisions } as const;
}

function workerCommand({ nats, workers, extension = [], ...others }: Flags, rest: string[]) {
  if (nats === undefined || rest.length + Object.keys(others).length > 0)
    throw new UsageError('A node is started as: manyworlds worker --nats URL [--workers N] [--extension FILE].');
  return { name: 'worker', nats, workers, extension: extension as string[] } as const;
}

export function commandFrom(args: string[]) {
  const { flags, positionals } = parseFlags(args);
  const [name = 'help', ...rest] = positionals;
  if (flags.version) return { name: 'version' } as const;
  if (flags.help || name === 'help') return { name: 'help' } as const;
  if (name === 'run' || name === 'check') return queryCommand(name, flags, rest);
  if (name === 'serve') return serveCommand(flags, rest);
  if (name === 'worker') return workerCommand(flags, rest);
  throw new UsageError(`Unknown command ${name}. ${didYouMean(name, COMMANDS)}See manyworlds --help.`);
}
