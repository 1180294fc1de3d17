import { DataError, grouped } from '../../protocol/errors.ts';

/** Partial matches that one key may hold, beyond one for each row in the window; and that one worker may hold. */
export const MAX_RUNS_A_KEY = 1_000_000;
export const MAX_RUNS = 8_000_000;

/** Matches, and the values in them, that may wait to leave together. */
export const MAX_BURST = 2_000_000;
export const MAX_BURST_VALUES = 16_000_000;

export function explosion(limit: number, what: string): DataError {
  return new DataError(
    `The pattern has more than ${grouped(limit)} ${what}, which is the limit.\n` +
      'Raise the threshold in HAVING CONF(*) > p, shorten WITHIN, or add a key such as WHERE [id]. ' +
      'PATTERN EXISTS gives the chance of any match without listing them.',
  );
}
