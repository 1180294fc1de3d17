import type { Statement } from '../../operators/statement.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import type { Input } from '../../protocol/columns/records.ts';
import type { Parcel } from '../../workers/parcel.ts';
import type { QueryOptions } from './options.ts';

/** A file or a stream, as messages name it. */
export interface Origin {
  readonly name: string;
  readonly unit: 'line' | 'row';
  /** The number of its first batch's first line or row. */
  readonly firstLine: number;
  /** For batches that mix several sources: the source and the line that a number stands for. */
  readonly locate?: (line: number) => string;
}

/** A batch of input, ready for a worker. */
export interface Delivery {
  readonly parcel: Parcel<Input>;
  readonly origin: Origin;
  /** Of text. */
  readonly bytes: number;
  /** The rows that show what columns there are. A source's first delivery has it. */
  readonly sample?: Sample | undefined;
  /** Where a `Keeper` has it. A journal then stores this in place of the rows. */
  readonly bookmark?: Table | undefined;
  /** Has the journal store the rows too, for a keeper that may not keep them for long. */
  readonly isCopied?: boolean | undefined;
  /** A later date than this is a mistake, which would make every row after it late. */
  readonly latestDate?: number | undefined;
}

/** Whoever feeds a query from durable storage of its own, as the server does. */
export interface Keeper {
  /** The same batch again, unless it was copied. */
  recall?(bookmark: Table): Promise<Delivery>;
  /** Hears of the first unreadable row of each batch that has any. */
  onUnreadable?(message: string): void;
  /** The query has been given all that arrived before this date. */
  fedUpTo(): number;
}

export type Sample = {
  readonly input: Input;
  /** Whether no other column can follow. */
  readonly hasAllColumns: boolean;
};

/** What a source has to know of its query. */
export interface SourceContext {
  readonly options: QueryOptions;
  readonly statement: Pick<Statement, 'words' | 'sparql' | 'others'>;
  /** Whether the workers can be left to read a file's ranges for themselves. */
  readonly dealsRanges?: boolean;
  /** Whether a batch shrinks to much the same size however many rows it has. */
  readonly prefersLargeBatches?: boolean;
  /** Before the query is planned, it wants every column. */
  wants(column: string): boolean;
  notify(notice: string): void;
  /** Aborts when the query is over or `Paused`, so that a source need not wait for input that no one will use. */
  readonly stopReading: AbortSignal;
}

/** A source gives the whole rows that it has already read, and then throws this. */
export class Paused extends Error {}
