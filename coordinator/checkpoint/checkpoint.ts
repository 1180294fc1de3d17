import type { Answers } from '../../operators/operator.ts';
import type { Period } from '../../operators/shared/windows/period.ts';
import type { Span } from '../../operators/shared/windows/span.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import type { Schema } from '../../protocol/formats/schema.ts';
import type { Fence, Stretch } from '../../workers/stretches.ts';

/**
 * How an attempt comes to know that no earlier row will follow.
 * - `live`: by decree. The clock is the latest time less the lateness, and a row behind it is late.
 * - `optimistic`: it takes a file to be in order, give or take a batch, and starts again if it is not.
 * - `blocking`: it waits for the end of the input.
 */
export type Pace = 'live' | 'optimistic' | 'blocking';

/** A clock as a checkpoint has it. */
export type ClockState = {
  readonly span: Span;
  readonly period?: Period | undefined;
  readonly now: number;
  readonly hasEnded?: boolean;
  readonly stretches?: readonly Stretch[];
};

export interface QueryStats {
  /** Read so far, whatever became of them. */
  readonly rows: number;
  /** Skipped because a value that the query needs was missing. */
  readonly missing: number;
  /** Skipped under `onError: 'skip'`. */
  readonly unreadable: number;
  readonly late: number;
  /** Of text input. */
  readonly bytes: number;
}

export const NO_ROWS: QueryStats = { rows: 0, missing: 0, unreadable: 0, late: 0, bytes: 0 };

/** Row counts as a checkpoint has it. */
export type Accounts = {
  readonly stats: Readonly<Record<keyof QueryStats, number>>;
  readonly missing: Readonly<Record<string, number>>;
  readonly awaited: readonly string[];
  readonly nextLine: number;
  readonly firstUnreadable: string;
  readonly worstLag: number;
};

/**
 * An attempt at rest between two rounds. The rows that the workers hold are not in it: they are loaded again, from the
 * events between `replayFrom` and `position`, less those that were released. All of this is part of the stored format.
 */
export type AttemptState = {
  /** The attempt has taken in this many events. */
  readonly position: number;
  readonly replayFrom: number;
  /** Of those events' rows, the ones before this time are in the key groups. */
  readonly horizon: number;
  /** Of a whole input's batches so far. */
  readonly checksum: number;
  readonly sources: readonly { readonly clock: ClockState; readonly accounts: Accounts }[];
  readonly tallies: Readonly<Record<string, number>>;
  /** By stage, each key group's snapshot as a protobuf table, or no bytes. */
  readonly keyGroups: readonly (readonly Uint8Array[])[];
  /** Not stored, but set when it is read from a frame of that version. */
  readonly isVersion1?: boolean | undefined;
};

export type Checkpoint = {
  /** By source. */
  readonly schemas: readonly Schema[];
  readonly pace: Pace;
  /** For an attempt that starts again in order to leave out strays: by source. */
  readonly fences?: readonly (Fence | null)[] | undefined;
  /** Absent at the start of the input. */
  readonly attempt?: AttemptState | undefined;
  /** The answers that an optimistic attempt was holding back. */
  readonly held: readonly Answers[][];
  readonly isFinished: boolean;
};

export type SavedCheckpoint = Checkpoint & {
  /** How many the reader had been given. */
  readonly answers: number;
  /** Where the sink stood. */
  readonly reader?: Table | undefined;
  readonly lateBytes: number;
};

/** Format version 1 had one source and one stage, and other names for two paces. */
export function fromVersion1(saved: Table): SavedCheckpoint {
  const { schema, fence = null, pace, run: old, ...rest } = saved;
  const { clock, accounts, keyGroups, ...run } = (old ?? {}) as Table;
  return {
    ...rest,
    schemas: [schema],
    fences: [fence],
    pace: { hopeful: 'optimistic', patient: 'blocking', live: 'live' }[pace as string],
    attempt: old && { ...run, sources: [{ clock, accounts }], keyGroups: [keyGroups], isVersion1: true },
  } as unknown as SavedCheckpoint;
}
