import { OPTIONS } from '../../contract/options.ts';
import { FORMATS, flagFor } from './arguments.ts';

const FLAGS = [
  ['-e, --execute TEXT', 'the query itself, in place of a file'],
  ['--workers N', 'worker threads (default: one a core, or none for a small file)'],
  ['--nats URL', 'runs on the nodes of this broker, unless --workers is given too'],
  [`--format ${FORMATS.join('|')}`, 'default: a table on a terminal, else NDJSON'],
  ['-o, --output FILE', 'writes the answers there, and not to stdout'],
  ['--report FILE', 'also draws the answers, in one HTML file that works offline'],
  ['--overwrite', 'lets --output or --report replace a file that is not plainly an earlier output'],
  ['-q, --quiet', 'says nothing on stderr but errors, and rows that were not used'],
  ...Object.entries(OPTIONS).flatMap(([option, { flag }]) =>
    flag ? [[`--${flagFor(option)} ${flag.value}`, flag.help]] : [],
  ),
  ['--port N', 'for serve (default 8080)'],
  ['--host ADDRESS', 'for serve (default 127.0.0.1); any other needs a token in MANYWORLDS_TOKEN'],
  ['-h, --help', ''],
  ['-v, --version', ''],
];

export const HELP = `manyworlds: a stream engine for uncertain data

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
${FLAGS.map(([flag, help]) => `  ${flag.padEnd(27)} ${help}`.trimEnd()).join('\n')}

Exit status: 0 done; 1 bad data or a failure; 2 bad arguments or a bad query.`;
