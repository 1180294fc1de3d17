import type { Answers } from '../../operators/operator.ts';
import type { Table } from '../../protocol/columns.ts';
import type { Schema } from '../../protocol/input/schema.ts';
import type { Fence } from '../../workers/stretches.ts';
import type { ClockState, Pace } from '../clock.ts';
import type { Accounts } from '../ledger.ts';

/**
 * A run at rest between two rounds. The rows that the front stage holds are not in it: they are loaded again, from the
 * events between `replayFrom` and `position`, less those that were released. All of this is part of the stored format.
 */
export type RunState = {
  /** The run has taken in this many events. */
  readonly position: number;
  readonly replayFrom: number;
  /** Of those events' rows, the ones before this time are in the key groups. */
  readonly horizon: number;
  /** Of a whole input's batches so far. */
  readonly checksum: number;
  readonly clock: ClockState;
  readonly accounts: Accounts;
  readonly tallies: Readonly<Record<string, number>>;
  /** Each key group's snapshot as a protobuf table, or no bytes. */
  readonly keyGroups: readonly Uint8Array[];
  /** Not stored, but set when it is read from a frame of that version. */
  readonly isVersion1?: boolean | undefined;
};

/** How far the reader had got. */
export type Receipt = {
  readonly answers: number;
  /** Whatever `onCheckpoint` gave. */
  readonly reader?: Table | undefined;
};

export type Checkpoint = {
  readonly schema: Schema;
  readonly pace: Pace;
  /** For a run that starts again in order to leave out strays. */
  readonly fence?: Fence | undefined;
  /** Absent at the start of the input. */
  readonly run?: RunState | undefined;
  /** The answers that a hopeful run was holding back. */
  readonly held: readonly Answers[][];
  readonly isFinished: boolean;
};

export type SavedCheckpoint = Checkpoint & Receipt & { readonly lateBytes: number };
