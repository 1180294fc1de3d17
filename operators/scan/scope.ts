import type { Coded, Column, Value } from '../../protocol/columns/columns.ts';
import type { Records } from '../../protocol/columns/records.ts';
import { errorAt, type Place } from '../../protocol/errors.ts';
import type { ColumnInfo, Schema } from '../../protocol/formats/schema.ts';
import { fold, type Kind, type Reading, type Typing } from '../../protocol/formats/values/rows.ts';
import { readingFrom, type ReadingOptions } from '../../protocol/formats/values/values.ts';
import type { From } from '../../protocol/language/clauses.ts';
import { isCall, textOf, type Expression } from '../../protocol/language/tree.ts';
import { hasUnit } from '../../protocol/time/durations.ts';
import type { Code, Type } from '../expressions/code.ts';
import { presenter } from '../expressions/conversions.ts';
import { uncertainNumber } from '../expressions/uncertain.ts';
import { dateFromKey } from '../shared/keys/answer-keys.ts';
import type { Period } from '../shared/windows/period.ts';
import { Timeline, dateFormula } from '../shared/windows/timeline.ts';
import { Slot } from './batch.ts';
import { ColumnCompiler, isTime, type Evaluator } from './column-compiler.ts';
import { missingPart, withDefaults } from './defaults.ts';
import { InputColumns } from './input-columns.ts';
import { mayBeProbability } from './probability-columns.ts';
import type { Resources } from './resources.ts';
import { RowReader } from './row-reader.ts';

/** The options that bear on what a query computes. They go to every worker. */
export interface Settings extends ReadingOptions, Resources {
  readonly onError?: 'stop' | 'skip' | undefined;
  /** How far apart the `low` and `high` of a confidence may be. */
  readonly precision?: number | undefined;
  /** Keeps the rows of a TREND's window, so that `query.drill()` can answer what their sums cannot. */
  readonly keepRows?: boolean | undefined;
  /** @internal The query goes on from a state that was begun in format version 1. */
  readonly isFromVersion1?: boolean | undefined;
}

/** An expression and the loop that works it out. */
interface Computed {
  readonly expression: Expression;
  readonly evaluate: Evaluator<Float64Array>;
}

export interface Request {
  readonly evaluate: Evaluator<Column>;
  /** Set if rows where this number is null are skipped. */
  readonly required?: Expression;
}

/** What a batch shows of a period. `passes` has 1 for each row in it. */
type PeriodOf = (times: Float64Array, passes: Float64Array) => Period;

export type Measure = ReturnType<Scope['measure']>;

const AVERAGE_MONTHS =
  "This state is from an earlier release, whose windows are cut at months of 30.4375 days. For the calendar's, start afresh.";

/** What a verb knows of the input, and how it asks for the columns that its batches are to have. */
export class Scope {
  /** With the defaults filled in. */
  readonly from: From;
  readonly settings: Settings;
  /** Tells this query from any other in its thread. */
  readonly identity = {};
  readonly reading: Reading;
  readonly columns: InputColumns;
  /** Absent if the input has no time. */
  readonly timeline: Timeline | undefined;
  /** `checkLarge` reports the times that a double has rounded. */
  readonly time: (Computed & { readonly checkLarge: Evaluator<unknown> | undefined }) | undefined;
  readonly probability: Computed | undefined;
  readonly requests: Request[] = [];
  /** Run on every batch for the faults that they report. */
  readonly checks: Evaluator<unknown>[] = [];
  filter: Evaluator<Float64Array> | undefined;
  period: { readonly passes: Evaluator<Float64Array>; readonly summarize: PeriodOf } | undefined;
  /** Whether a row that lacks a number it needs stays in its batch, with probability 0 and with 0 for that number. */
  keepsGaps = false;
  /** What the user should hear when the query starts, beside the operator's own remarks. */
  readonly remarks = new Set<string>();
  /** Whether batches carry whole input rows. */
  keepsRecords = false;
  /** The columns that are read from records, or undefined for all. */
  #shown: readonly string[] | undefined = [];
  readonly #verb: Place;

  constructor(from: From, verb: Place, schema: Schema, settings: Settings) {
    this.#verb = verb;
    this.settings = settings;
    this.reading = { ...readingFrom(settings), networks: settings.networks };
    this.columns = new InputColumns(schema);
    this.from = withDefaults(from, this.columns);

    const { time, probability } = this.from;
    if (time) {
      const compiler = this.compiler();
      const column = time.kind === 'reference' ? this.columns.find(time) : undefined;
      // With no value to go by, the times are whatever the query's durations are for.
      const isUnseen = column !== undefined && !column.looksLike;
      const isPlain = isUnseen ? !hasUnit(verb.source) : ['number', 'digits'].includes(compiler.looseKind(time) ?? '');
      const code = compiler.any(time, isPlain ? 'number' : 'date');
      const isDated = code.type !== 'number';
      const formula = dateFormula(textOf(time), column?.example);
      const evaluate = compiler.numbers(compiler.convert(code, isDated ? 'date' : 'number', time).js, time);
      const fix = `If it counts from 1970, write FROM input (TIME ${formula}), which keeps microseconds`;
      const checkLarge = column && !isDated ? (reader: RowReader) => reader.exactNumbers(column.name, fix) : undefined;
      this.time = { expression: time, evaluate, checkLarge };
      const onAverageMonth = settings.isFromVersion1 ? () => void this.remarks.add(AVERAGE_MONTHS) : undefined;
      this.timeline = new Timeline(isDated, this.reading.zone, formula, onAverageMonth);
    }
    if (probability && !(probability.kind === 'literal' && probability.value === 1)) {
      this.probability = { expression: probability, evaluate: this.#numbers(probability, 'number') };
    }
  }

  get hasAlternatives(): boolean {
    return this.from.alternatives !== undefined;
  }

  get timeKind(): Kind | undefined {
    return this.timeline && (this.timeline.isDated ? 'date' : 'number');
  }

  /** For `Records.row`. */
  get typing(): Typing {
    return { reading: this.reading, kinds: this.columns.kinds };
  }

  /** The timeline, for a query that cannot do without. `place` is what needs it. */
  requireTimeline(place = this.#verb): Timeline {
    if (!this.timeline) throw missingPart('time', this.columns, place);
    return this.timeline;
  }

  /** A compiler for one expression over the input's rows. */
  compiler(): ColumnCompiler {
    return new ColumnCompiler(this.columns, this.reading, this.timeKind, (column) => this.requireExact(column));
  }

  /** If the expression is a column, a row is unreadable where that holds a whole number that a double would round. */
  requireExact(
    expression: Expression,
    fix = `To keep them all, use it only with text, as in COALESCE(${textOf(expression)}, '0')`,
  ): void {
    const column = this.plainColumn(expression);
    if (column) this.checks.push((reader) => reader.exactNumbers(column.name, fix));
  }

  /** Drops the rows where the condition does not hold. They still move the clock. */
  where(condition: Expression | undefined): void {
    this.filter = condition && this.#numbers(condition, 'boolean');
  }

  /** Has `Progress.period` follow the rows that pass a part of WHERE. */
  watchPeriod(condition: Expression, summarize: PeriodOf): void {
    this.period = { passes: this.#numbers(condition, 'boolean'), summarize };
  }

  /** Refuses a query that earlier releases took, unless it has their state to go on from. It then only says so. */
  refuse(error: Error): void {
    if (!this.settings.isFromVersion1) throw error;
    this.remarks.add(`${error.message}\nThe query goes on all the same, as it has state from an earlier release.`);
  }

  request<C extends Column>(evaluate: Evaluator<C>, required?: Expression): Slot<C> {
    return new Slot(this.requests.push({ evaluate, required }) - 1);
  }

  /** A number, a date, a duration or a condition. Null is NaN. */
  numbers(expression: Expression, type: Type = 'number'): Slot<Float64Array> {
    return this.request(this.#numbers(expression, type));
  }

  /** A number that may have normal noise, uniform noise or both. Rows where it is null are skipped, and counted. */
  measure(expression: Expression) {
    const compiler = this.compiler();
    const { js, noise } = uncertainNumber(expression, compiler);
    const part = (code: string): Slot<Float64Array> => this.request(compiler.numbers(code, expression), expression);
    return {
      mean: part(js),
      variance: noise?.variance ? part(noise.variance) : undefined,
      halfWidth: noise?.halfWidth ? part(noise.halfWidth) : undefined,
    };
  }

  /** The column that an expression is, unless it is the time or the format's own dates. */
  plainColumn(expression: Expression): ColumnInfo | undefined {
    if (expression.kind !== 'reference' || (this.timeline && isTime(expression))) return undefined;
    const column = this.columns.find(expression);
    return column.dateType ? undefined : column;
  }

  /** For a key that is a date: how it is shown, given its spelling in UTC. */
  dateKey(expression: Expression): (Code & { readonly show: (key: Value) => Value }) | undefined {
    const code = this.plainColumn(expression) ? undefined : this.compiler().any(expression);
    const present = code?.type === 'date' ? presenter(code, this.reading.zone) : undefined;
    return code && present && { ...code, show: (key) => present(dateFromKey(key)) };
  }

  /** Values to group by, as answers show them, but for dates: see `dateKey`. */
  key(expression: Expression): Slot<Coded> {
    const isAsNumber = isCall(expression, 'NUMBER') && expression.operands.length === 1;
    const column = this.plainColumn(isAsNumber ? expression.operands[0] : expression);
    if (column) {
      const { name } = column;
      this.columns.use(name, isAsNumber ? 'number' : 'text');
      const isNumber = (): boolean => this.columns.kinds.get(name) === 'number';
      return this.request((reader) => (isNumber() ? reader.numberKeys(name) : reader.values(name)));
    }
    const compiler = this.compiler();
    const code = compiler.any(expression);
    if (expression.kind === 'literal')
      throw errorAt(expression.place, 'This is the same for every row', 'Name a column.');
    return this.request(compiler.coded(code, expression));
  }

  /** Whether a source that can leave columns out has to give this one. */
  wants(column: string): boolean {
    if (!this.#shown || (!this.from.probability && mayBeProbability(column, this.columns))) return true;
    return [...this.columns.kinds.keys(), ...this.#shown].some((name) => fold(name) === fold(column));
  }

  /** The input's rows themselves. If the columns that will be shown are named, the rows may lack the others. */
  records(shown?: readonly string[]): Slot<Records> {
    this.#shown = shown && this.#shown?.concat(shown);
    this.keepsRecords = true;
    return this.request((reader) => reader.records());
  }

  #numbers(expression: Expression, type: Type): Evaluator<Float64Array> {
    const compiler = this.compiler();
    return compiler.numbers(compiler.as(type, expression), expression);
  }
}
