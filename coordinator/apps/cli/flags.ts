/** The command line's flags, in one table that both the parser and the help are made from. */
import { parseArgs } from 'node:util';
import { UsageError, didYouMean } from '../../../protocol/errors.ts';
import type { QueryOptions } from '../../contract/options.ts';

export const FORMATS = ['table', 'ndjson', 'csv', 'sparql-json'] as const;

/** The flags that were given, named as in the library. Their values have yet to be checked. */
export type Flags = QueryOptions &
  Partial<Record<'execute' | 'nats' | 'format' | 'output' | 'report' | 'host', string>> &
  Partial<Record<'workers' | 'port', number>> &
  Partial<Record<'overwrite' | 'quiet' | 'help' | 'version', boolean>>;

type Flag = readonly [kind: 'text' | 'number' | 'list' | 'switch', valueName: string, help: string];

const FLAGS: Readonly<Record<string, Flag>> = {
  execute: ['text', 'TEXT', 'the query itself, in place of a file'],
  workers: ['number', 'N', 'worker threads (default: one a core, or none for a small file)'],
  nats: ['text', 'URL', 'runs on the nodes of this broker, unless --workers is given too'],
  format: ['text', FORMATS.join('|'), 'default: a table on a terminal, else NDJSON'],
  output: ['text', 'FILE', 'writes the answers there, and not to stdout'],
  report: ['text', 'FILE', 'also draws the answers, in one HTML file that works offline'],
  overwrite: ['switch', '', 'lets --output or --report replace a file that is not plainly an earlier output'],
  quiet: ['switch', '', 'says nothing on stderr but errors, and rows that were not used'],
  timezone: ['text', 'ZONE', 'places days, and times without an offset (default UTC)'],
  repeatedHour: ['text', 'earlier|later', 'what a local time means in the hour that comes twice (default: an error)'],
  missing: ['list', 'TEXT', 'one more spelling of a missing value; may be repeated'],
  onError: ['text', 'stop|skip', 'what an unreadable row does (default stop)'],
  inputFormat: ['text', 'csv|ndjson', 'default: told from the first bytes'],
  separator: ['text', 'CHAR', 'between the fields of a CSV file (default: told from the header)'],
  decimal: ['text', '.|,', 'the decimal mark of a CSV file (default: told from the first rows)'],
  encoding: ['text', 'NAME', 'of text input (default utf-8)'],
  lateness: ['text', 'DURATION', 'how long a pipe waits for rows that are out of order (default 0)'],
  late: ['text', 'FILE', 'adds late rows to this file, so that they are no error'],
  clock: ['text', 'data|wall', "wall keeps a pipe's clock moving through silence (default data)"],
  precision: ['number', 'W', "narrows a confidence's low and high to this width"],
  stream: ['list', 'IRI=FILE', 'an RDF stream, in TriG or N-Quads; may be repeated'],
  data: ['list', '[IRI=]FILE', 'static RDF, or with IRI a named graph; may be repeated'],
  network: ['list', 'NAME=FILE', 'a Bayesian network, in BIF or XDSL; may be repeated'],
  extension: ['list', 'FILE', 'a module that adds functions and distributions to RSP-QL*'],
  batchRows: ['number', 'N', 'the most rows in a batch'],
  sortMemory: ['number', 'MB', 'for sorting, before temporary files are used (default 512)'],
  maxMemory: ['number', 'MB', 'for the workers in all; past it the run stops (default: most of what there is)'],
  maxGap: ['number', 'N', 'the most boundaries to answer at between two rows (default 1000000)'],
  subscribe: ['text', 'SUBJECT', 'reads the rows from this subject of the broker'],
  publish: ['text', 'SUBJECT', 'publishes the answers to this subject, and not to stdout'],
  state: ['text', 'DIR|nats:NAME', 'keeps checkpoints there, so that the same command resumes'],
  checkpointEvery: ['text', 'DURATION', 'the least time between checkpoints (default 1 second)'],
  finish: ['switch', '', "with --state, a pipe's end closes the last windows; ends a subject"],
  port: ['number', 'N', 'for serve (default 8080)'],
  host: ['text', 'ADDRESS', 'for serve (default 127.0.0.1); any other needs a token in MANYWORLDS_TOKEN'],
  help: ['switch', '', ''],
  version: ['switch', '', ''],
} satisfies { [Name in keyof Flags]: Flag };

/** These may also be given by their first letter. */
const SHORT = ['execute', 'output', 'quiet', 'help', 'version'];

export const flagFor = (name: string): string => `--${name.replaceAll(/[A-Z]/g, '-$&').toLowerCase()}`;

const numberFrom = (text: string): number | string => (text.trim() && Number.isFinite(+text) ? +text : text);

/** Not strict, so that a value may start with a dash: `--missing -999`, or a query that opens with a comment. */
export function parseFlags(args: string[]): { flags: Flags; positionals: string[] } {
  const names = Object.keys(FLAGS);
  const known = names.map(flagFor);
  const options = Object.fromEntries(
    names.map((name, at) => {
      const type = FLAGS[name][0] === 'switch' ? 'boolean' : 'string';
      return [known[at].slice(2), { type, ...(SHORT.includes(name) && { short: name[0] }) }] as const;
    }),
  );
  const { positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const flags: Record<string, unknown> = {};
  for (const { name: spelling, rawName, value } of tokens.filter((token) => token.kind === 'option')) {
    const name = names[known.indexOf(`--${spelling}`)];
    if (!name) throw new UsageError(`Unknown option ${rawName}. ${didYouMean(rawName, known)}See manyworlds --help.`);
    const [kind] = FLAGS[name];
    if (kind === 'switch') flags[name] = value ?? true;
    else if (value === undefined || known.includes(value)) throw new UsageError(`${rawName} needs a value.`);
    else if (kind === 'list') ((flags[name] ??= []) as string[]).push(value);
    else flags[name] = kind === 'number' ? numberFrom(value) : value;
  }
  return { flags, positionals };
}

function helpLine([name, [, valueName, help]]: [string, Flag]): string {
  const usage = `${SHORT.includes(name) ? `-${name[0]}, ` : ''}${flagFor(name)} ${valueName}`;
  return `  ${usage.padEnd(27)} ${help}`.trimEnd();
}

export const helpText = (): string => `manyworlds: a stream engine for uncertain data

Usage:
  manyworlds run   (QUERY_FILE | -e TEXT) [INPUT ... | -] [OPTIONS]   answers a query
  manyworlds check (QUERY_FILE | -e TEXT) [INPUT | -] [OPTIONS]       explains it, and the columns it would take
  manyworlds serve --state DIR [--port N] [--host ADDRESS]            runs queries over HTTP, with a live page
  manyworlds worker --nats URL [--workers N] [--extension FILE]       lends this machine to those that use the broker
  manyworlds bench [FAMILY ...] [--workers N] [--scale X]             times trend, top, pattern and rdf by workers

Input is CSV, NDJSON, JSON, Arrow, Parquet or TriG, from files or from standard input.

Examples:
  manyworlds run -e 'TREND temperature ± 0.5 PER 1 day BY site' readings.csv
  tail -f -n +1 log.csv | manyworlds run -e 'TREND COUNT(*) PER 1 minute WITHIN 1 hour EMIT EVERY 1 minute'

Options:
${Object.entries(FLAGS).map(helpLine).join('\n')}

Exit status: 0 done; 1 bad data or a failure; 2 bad arguments or a bad query.`;
