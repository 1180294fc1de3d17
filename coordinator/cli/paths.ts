import { fstatSync, statSync, type Stats } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../protocol/errors.ts';
import type { QueryCommand } from './arguments.ts';

export function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Refuses a command that would write over what it reads, or write two things to one file. */
export function checkPaths(
  { output, report, queryFile, options }: QueryCommand,
  inputs: readonly string[],
  isPiped: boolean,
): void {
  const stdin = isPiped ? fstatSync(0) : undefined;
  if (stdin?.isFile() && options.state !== undefined) {
    throw new UsageError(
      'With --state, name the file. As standard input, all of it would be taken for new rows at each restart.',
    );
  }
  const read = [stdin, ...[...inputs, queryFile ?? []].flat().map(statusOf)];
  const written = [output, report, options.late].filter((path) => typeof path === 'string');
  for (const [at, path] of written.entries()) {
    const target = statusOf(path);
    if (target && !target.isFile()) continue;
    if (target && read.some((file) => file?.ino === target.ino && file.dev === target.dev)) {
      throw new UsageError(`${path} is an input, so nothing is written to it.`);
    }
    if (written.slice(0, at).some((other) => resolve(other) === resolve(path))) {
      throw new UsageError(`--output, --report and --late each needs a file of its own, and ${path} is taken.`);
    }
  }
}
