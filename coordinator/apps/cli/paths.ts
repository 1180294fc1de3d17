import { existsSync, fstatSync, renameSync, statSync, type Stats } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../../protocol/errors.ts';
import { bytesOf } from '../../checkpoint/late-file.ts';
import type { QueryCommand } from './arguments.ts';
import { isAnswers, isLateFile, isReport, mayBeAnswers } from './earlier-outputs.ts';
import { say } from './stderr.ts';

/** Enough for the first line of any answers. */
const START_BYTES = 1 << 20;

export function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Refuses a command that would write over what it reads or over a file that no run has written, or write two things to one file. */
export function checkPaths(command: QueryCommand, inputs: readonly string[], isPiped: boolean): void {
  const { text, output, report, overwrites, queryFile, options } = command;
  const stdin = isPiped ? fstatSync(0) : undefined;
  if (stdin?.isFile() && options.state !== undefined)
    throw new UsageError(
      'With --state, name the file. As standard input, all of it would be taken for new rows at each restart.',
    );
  // Each of these is FILE or NAME=FILE, and both the name and the file may have an = of their own.
  const given = [options.data, options.network, options.extension].flat().filter((item) => typeof item === 'string');
  const resources = given.flatMap((item) => [item, item.replace(/^.*?=/s, ''), item.replace(/^.*=/s, '')]);
  const read = [stdin, ...[...inputs, ...resources, queryFile ?? []].flat().map(statusOf)];
  const written = [output, report, options.late].filter((path) => typeof path === 'string');
  let doubtful: string | undefined;
  for (const [at, path] of written.entries()) {
    const target = statusOf(path);
    if (target && !target.isFile()) continue;
    if (target && read.some((file) => file?.ino === target.ino && file.dev === target.dev))
      throw new UsageError(`${path} is an input, so nothing is written to it.`);
    if (written.slice(0, at).some((other) => resolve(other) === resolve(path)))
      throw new UsageError(`--output, --report and --late each needs a file of its own, and ${path} is taken.`);
    if (!target?.size || overwrites) continue;
    const start = bytesOf(path, 0, START_BYTES).toString();
    if (path === output ? isAnswers(start, text) : path === report ? isReport(start) : isLateFile(start)) continue;
    if (path !== output || !mayBeAnswers(start))
      throw new UsageError(
        `${path} is not plainly an earlier output, so nothing is written to it. Name another file, or add --overwrite.`,
      );
    doubtful = path;
  }
  if (doubtful !== undefined) setAside(doubtful);
}

/** Under the first free name, as `cp --backup=numbered` would. */
function setAside(path: string): void {
  let number = 1;
  while (existsSync(`${path}.~${number}~`)) number++;
  renameSync(path, `${path}.~${number}~`);
  say(`${path} does not have this query's columns, so it is kept as ${path}.~${number}~.`);
}
