/**
 * The contract between a verb and the runtime. Operators are pure and synchronous, and know nothing of threads.
 *
 *     any worker          the owner of some key groups          the coordinator
 *     split(batch)  ──▶   apply(part) … advance(progress)  ──▶  merge(chunks)
 *
 * An operator may read other stages as well as sources, which makes a query a graph. Every worker builds the same graph
 * from the query's text, so only parts and chunks travel.
 */
import type { Coded, Table } from '../protocol/columns/columns.ts';
import type { Layout } from '../protocol/formats/output/layout.ts';
import type { From } from '../protocol/language/clauses.ts';
import type { Parser } from '../protocol/language/parser.ts';
import type { Batch } from './scan/batch.ts';
import type { Scope } from './scan/scope.ts';
import type { Ordering } from './shared/keys/answer-keys.ts';
import type { Period } from './shared/windows/period.ts';
import type { Span } from './shared/windows/span.ts';

/**
 * The library types a query's answers as `Answer`, unless its text has one of the words of `Variants`. RETURN, if it is
 * not among those, leaves the fields unknown.
 */
export interface Verb<Answer = never, Variants = unknown> {
  /** Never set: it only carries the types. */
  readonly answers?: { readonly usual: Answer; readonly variants: Variants };
  /** Reads what follows the verb's keyword. */
  parse(parser: Parser): Bind;
}

/** Called once the sources' columns are known: with a scope for the query's input, and one for each of the `others`. */
export type Bind = ((scope: Scope, ...others: Scope[]) => Operator) & { readonly others?: readonly From[] };

/** A step of a query that keeps state by key. Its rows reach their owners through a shuffle. */
export interface Stage<Part extends Table = Table, Chunk extends Answers = Answers> {
  /**
   * By default, the query's input alone. Stages that read the same source share its scan. A stage that is read by another
   * gives batches for its chunks, and none with a row before the clock of its previous `advance`.
   */
  readonly inputs?: readonly (Scope | Stage<Table, Answers & Batch>)[];
  /**
   * Shrinks a batch of one of the inputs to a part for each owner that it concerns; `rowsByOwner` says who owns a key. What it
   * gives may not depend on earlier calls. A part must not be a view of memory that the next call writes to.
   */
  split(batch: Batch, owners: number, input: number): (Part | undefined)[];
  /**
   * The columns that `split` would give `ownersOf`. Only for a stage of one input that gives nothing before the end, takes any
   * order, and has each row for one owner. Where the keys are very many, the runtime may then bring the rows to their owner first.
   */
  readonly keysOf?: ((batch: Batch) => readonly Coded[]) | undefined;
  /** An owner's state: new, or made of the snapshots of its key groups. */
  createState(snapshots: readonly Table[]): State<Part, Chunk>;
}

/** A query's last stage, which gives the answers. */
export interface Operator<Part extends Table = Table, Chunk extends Answers = Answers, Answer = object> extends Stage<
  Part,
  Chunk
> {
  /** If false, every answer waits for the end of the input, so no row is ever late. */
  readonly answersEarly: boolean;
  /** True if batches may come in any order, and unsorted. Only for operators that do not answer early. */
  readonly takesAnyOrder: boolean;
  /** For such an operator: whether it is so much quicker on rows in order that a file is first tried as if they were. */
  readonly prefersOrder?: boolean;
  /** For one that answers at boundaries even while no row comes: how far apart those are, and how long a row is in its window. */
  readonly repeats?: { readonly every: number; readonly within: number } | undefined;
  /** What the query does, in a few plain sentences. */
  readonly explanation: readonly string[];
  /** What the user should hear when it starts, such as a default that leaves answers out. */
  readonly remarks?: readonly string[];
  /** How its answers go into a table or a CSV file. */
  readonly layout: Layout;

  /** Turns the owners' chunks of one `time` into answers, in their final order. */
  merge(chunks: readonly Chunk[]): Answer[];

  /** If `merge` does no more than put answers in this order, the owners can encode theirs. No chunk may then be empty. */
  readonly ordering?: Ordering<Chunk, Answer> | undefined;
  /** For `query.drill()`: the same operator, but that its states `peek` at the answer to another question. */
  drill?(request: DrillRequest): Operator<Part>;

  /** What the user should hear of the totals of `State.tallies`. With `isPausing`, more rows are to come. */
  conclude?(tallies: Readonly<Record<string, number>>, isPausing: boolean): string[];

  /** Brings the encoded key groups of a checkpoint in format version 1 up to date. `span` is that of its clock. */
  upgrade?(keyGroups: readonly Uint8Array[], span: Span): Upgrade;
}

export interface Upgrade {
  readonly keyGroups: readonly Uint8Array[];
  readonly period?: Period | undefined;
}

export interface DrillRequest {
  /** Some of the query's dimensions. None gives the grand total. */
  readonly by?: string | readonly string[] | undefined;
  /** A condition on the query's dimensions, such as `region = 'US'`. */
  readonly where?: string | undefined;
  /** In place of the query's own HAVING. Without it, every cell is given. */
  readonly having?: string | undefined;
}

export interface State<Part extends Table = Table, Chunk extends Answers = Answers> {
  /** Each input's parts come in the order of its batches. */
  apply(part: Part): void;

  /**
   * Gives the answers that `progress` newly allows, in chunks of rising `time`, and forgets what no later answer needs.
   * It is called on every owner, and is read to its end before the next part comes.
   */
  advance(progress: Progress): Iterable<Chunk>;

  /**
   * The answer as things stand, for `query.current()`. It is called once, on a copy that has every row so far, in place
   * of the last `advance`. Without it, the current answers are those that ending the input would add.
   */
  peek?(progress: Progress): Iterable<Chunk>;

  /** All of the state, indexed by key group. It shares no memory that the state will change. */
  snapshot(): (Table | undefined)[];

  /** Counts of things that the user should hear of at the end, such as rows left out. They start from 0 in every state. */
  readonly tallies?: Readonly<Record<string, number>>;
}

/** One owner's share of some answers. All the answers of an earlier `time` come before those of a later one. */
export type Answers = Table & { readonly time: number };

export interface Progress {
  /** Every row before the clock has been applied, and none after it. Rows at the clock may yet come. */
  readonly clock: number;
  /** The times that the input has shown so far, which can be ahead of the clock. */
  readonly span: Span;
  /** Likewise of the period, if the operator has asked its scope to watch one. */
  readonly period?: Period | undefined;
  /** Every row has been applied. The clock is then `span.last`, unless it was moved further by hand. */
  readonly hasEnded: boolean;
}
