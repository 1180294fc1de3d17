import { crc32 } from 'node:zlib';
import type { Resources } from '../../operators/scan/resources.ts';
import { settingsFrom, type QueryOptions } from '../contract/options.ts';
import type { Identity } from './saved-state.ts';

const LONGEST_SHOWN = 200;

/** All that bears on the answers, and so may not change between a run and its restart. The options that get past a bad or late row may. */
export function identityOf(
  text: string,
  options: QueryOptions,
  resources: Resources | undefined,
  isLive: boolean,
): Identity {
  const { lateness, clock, sink, inputFormat, separator, decimal, encoding } = options;
  const given = {
    ...settingsFrom({ ...options, onError: undefined, missing: undefined, repeatedHour: undefined }),
    ...resources,
    lateness,
    clock,
    subscribe: options.subscribe,
    publish: options.publish,
    output: sink && 'given',
    // A whole input is resumed by counting its batches.
    ...(isLive ? {} : { inputFormat, separator, decimal, encoding, batchRows: options.batchRows }),
  };
  const identity: Record<string, string> = {
    query: text.trim().replaceAll('\r\n', '\n'),
    'kind of input': isLive ? 'a live stream' : 'whole files or arrays',
  };
  for (const [name, value] of Object.entries(given)) {
    const json = JSON.stringify(value) as string | undefined;
    if (json === undefined || json === '{}' || json === '[]') continue;
    const isLong = json.length > LONGEST_SHOWN;
    identity[`option ${name}`] = isLong ? `${json.length} characters, with CRC ${crc32(json)}` : json;
  }
  return identity;
}
