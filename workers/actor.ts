/** The calls that a worker takes, from the coordinator and from other workers. */
import type { Answers, Progress } from '../operators/operator.ts';
import type { Batch } from '../operators/scan/batch.ts';
import type { Settings } from '../operators/scan/scope.ts';
import type { Period } from '../operators/shared/windows/period.ts';
import type { Span } from '../operators/shared/windows/span.ts';
import type { Question } from '../operators/statement.ts';
import type { Input, Row } from '../protocol/columns/records.ts';
import type { LineFormatName } from '../protocol/formats/output/formats.ts';
import type { Schema } from '../protocol/formats/schema.ts';
import type { Fault } from '../protocol/formats/values/rows.ts';
import type { Parcel } from './parcel.ts';
import type { Fence, Stretch } from './stretches.ts';

/** Calls from one caller run in the order in which they were made, but that any other may overtake a `load`. `query` is the id given to `open`. */
export interface Actor {
  /** For each stage, `snapshots` has those of this worker's key groups. */
  open(query: number, spec: QuerySpec, saved: Parcel<{ snapshots: Uint8Array[][] }>): Promise<void>;
  /** Opens a query on a copy of another's state and held rows, to peek at its answer. The other must be at rest meanwhile. */
  fork(query: number, spec: QuerySpec, original: number): Promise<void>;
  /** Parses, evaluates and sorts a batch, and holds its rows as a run until they are released. */
  load(query: number, order: LoadOrder, input: Parcel<Input>): Promise<Loaded>;
  /** Settles once the parts of the batches that `load` has split are with their owners, who may be busy for a while. */
  delivered(query: number): Promise<void>;
  /** Takes the late rows out of a batch that has been loaded. */
  screen(query: number, batch: number, clock: ClockReading, keepRows: boolean): Promise<Screened>;
  /** Gives up some held rows to a segment. It settles once the segment's parts, if this completes it, are with their owners. */
  release(query: number, segment: Segment, cuts: readonly Cut[]): Promise<Skipped[]>;
  gather(query: number, segment: Segment, pieces: Parcel<{ pieces: Piece[] }>): Promise<Skipped[]>;
  accept(query: number, stage: number, segment: number, part: Parcel): Promise<void>;
  /** Advances a stage that others read, and holds the batches that it gives as runs. */
  produce(query: number, stage: number, segment: number, progress: Progress): Promise<Produced[]>;
  /** Has the last stage apply the parts of every segment up to this one, and starts on the answers. */
  advance(query: number, segment: number, progress: Progress): Promise<Parcel<Yield>>;
  /** More of the answers of the last `advance`. */
  more(query: number): Promise<Parcel<Yield>>;
  /** By stage, the bytes of each key group's snapshot, or none; and how long they took to make. */
  snapshot(query: number): Promise<Parcel<{ keyGroups: Uint8Array[][]; milliseconds: number }>>;
  close(query: number): Promise<void>;
  stats(): Promise<WorkerStats>;
}

export interface QuerySpec {
  readonly text: string;
  /** By source. */
  readonly schemas: readonly Schema[];
  readonly settings: Settings;
  /** For a fork that is asked another question than the query's own. */
  readonly question?: Question | undefined;
  /** The owners encode their answers in this, where the operator allows it. A fork's never do. */
  readonly format?: LineFormatName | undefined;
  /** Whether `screen` may be called. */
  readonly mayBeLate: boolean;
  /** The bytes of held rows beyond which this worker spills them to disk. */
  readonly sortMemory: number;
  /** The bytes that this worker may use in all. */
  readonly maxMemory: number;
  /** The longest that one call may take. */
  readonly stepSeconds?: number | undefined;
}

/** Threads share descriptors. The inode shows whether this one has been closed, and given to another file. */
export type OpenFile = {
  readonly path: string;
  readonly descriptor: number;
  readonly inode: number;
  readonly size: number;
};
export type FileStretch = { readonly start: number; readonly length: number };

/** An input may have this in place of its `bytes`. It stands for the lines that start in [start, end) of a file. */
export type FileRange = OpenFile & {
  readonly start: number;
  readonly end: number;
  readonly newline: number;
};

export interface LoadOrder {
  readonly source: number;
  readonly batch: number;
  /** For rows that are not held, but split at once as this segment. Unless it `isOrdered`, they need no order. */
  readonly segment?: { readonly number: number; readonly isOrdered: boolean } | undefined;
  /** The batches before this one are past being screened. */
  readonly admitted: number;
  /** Earlier rows are dropped: a checkpoint has them already. */
  readonly from: number;
  /** Rows outside it are faults. */
  readonly fence?: Fence | undefined;
  /** If given, the times are reported as stretches with no longer jump in them. */
  readonly longestJump?: number | undefined;
}

/** A held batch, as far as the coordinator needs to know it. */
export interface RunSummary {
  readonly first: number;
  readonly last: number;
  /** The time of every `MARK_ROWS`-th row. */
  readonly marks: Float64Array;
}

export type Produced = RunSummary & { readonly batch: number };

export const MARK_ROWS = 1024;

export interface Timed {
  /** Of every row with a time, also those that are not held. */
  readonly span: Span;
  readonly period?: Period | undefined;
  /** Absent if no row is held. */
  readonly run: RunSummary | undefined;
}

export interface Loaded extends Timed {
  readonly rows: number;
  readonly lines: number;
  /** Whether some row is earlier than one before it. */
  readonly isUnsorted: boolean;
  readonly missing: Readonly<Record<string, number>>;
  readonly faults: number;
  /** The first, with its line in the batch. */
  readonly fault: (Fault & { readonly line: number }) | undefined;
  /** Those of the awaited columns that this batch has. */
  readonly arrivals: readonly string[];
  readonly stretches: readonly Stretch[];
}

/** The clock as it stood before a batch. */
export interface ClockReading {
  readonly latest: number;
  readonly lateness: number;
  readonly clock: number;
  /** A row that is further than this beyond the latest time is refused. */
  readonly longestJump: number;
  /** So is one that is later than this. */
  readonly ceiling: number;
}

export interface Screened extends Timed {
  readonly count: number;
  /** The row that was latest, and by how much. */
  readonly worst: { readonly line: number; readonly time: number; readonly lag: number } | undefined;
  readonly rows: Row[];
  /** The rows that were too far ahead, which are taken out too. */
  readonly jumps: { readonly count: number; readonly line: number; readonly time: number } | undefined;
}

/** A segment's rows that were left out, as their objects were impossible; and what was wrong with the first. */
export interface Skipped {
  readonly source: number;
  readonly rows: number;
  readonly problem: string;
}

/** A stretch of time whose rows are split together. Segments are numbered in time order. */
export interface Segment {
  readonly number: number;
  /** The worker that splits it. */
  readonly splitter: number;
  /** How many workers hold some of its rows. */
  readonly holders: number;
}

/** The rows of a batch that are still held, and earlier than `before`. */
export interface Cut {
  readonly channel: number;
  readonly batch: number;
  readonly before: number;
}

export type Piece = { readonly channel: number; readonly batch: number; readonly rows: Batch };

export type Yield = {
  readonly chunks: Answers[];
  readonly isLast: boolean;
  /** By stage. */
  readonly tallies: readonly Readonly<Record<string, number>>[];
};

export interface WorkerStats {
  readonly batches: number;
  readonly rows: number;
  /** Time spent working, not waiting. */
  readonly busySeconds: number;
}
