/** Options that give files names, as `--stream IRI=FILE` does. */
import { existsSync } from 'node:fs';
import { UsageError, quoted } from '../../protocol/errors.ts';
import { isSparql } from '../../protocol/language/sparql/recognition.ts';
import type { Named, ResourceOptions } from '../contract/resource-options.ts';

/** An IRI may have an = of its own, and so may a path. */
export function split(pair: string, option: string): [string, string] {
  const signs = Array.from(pair.matchAll(/=/g), ({ index }) => index);
  const at = signs.find((index) => existsSync(pair.slice(index + 1))) ?? signs.at(-1) ?? 0;
  if (at === 0) throw new UsageError(`--${option} takes NAME=FILE, not ${quoted(pair)}.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

export function entriesOf<Value>(named: Named<Value> | undefined, option: string): [string, Value | string][] {
  return Array.isArray(named)
    ? named.map((pair: string) => split(pair, option))
    : Object.entries((named ?? {}) as Record<string, Value>);
}

/** The files that an RSP-QL* query reads in place of standard input, if it has a stream's file or no window. */
export function namedInputs(text: string, { stream }: ResourceOptions): string[] | undefined {
  if (stream) return entriesOf(stream, 'stream').map(([, path]) => String(path));
  return isSparql(text) && !/\bfrom\s+named\s+window\b/i.test(text.replaceAll(/(^|\s)#.*/g, '')) ? [] : undefined;
}
