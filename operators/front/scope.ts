import { codedFromNumbers, type Coded, type Column } from '../../protocol/columns.ts';
import { errorAt, type Place } from '../../protocol/errors.ts';
import { fold, type Kind, type Reading, type Typing } from '../../protocol/input/rows.ts';
import type { Schema } from '../../protocol/input/schema.ts';
import { readingFrom, type ReadingOptions } from '../../protocol/input/values.ts';
import type { Records } from '../../protocol/records.ts';
import type { From } from '../../protocol/syntax/clauses.ts';
import { textOf, type Expression } from '../../protocol/syntax/tree.ts';
import { hasUnit } from '../../protocol/time/durations.ts';
import type { Code, Type } from '../expressions/code.ts';
import { uncertainNumber } from '../expressions/uncertain.ts';
import type { Resources } from '../resources.ts';
import { Timeline, dateFormula } from '../time/timeline.ts';
import { Slot } from './batch.ts';
import { ColumnCompiler, isTime, type Evaluator } from './column-compiler.ts';
import { mayBeProbability, missingPart, withDefaults } from './defaults.ts';
import { InputColumns } from './input-columns.ts';

/** The options that bear on what a query computes. They go to every worker. */
export interface Settings extends ReadingOptions, Resources {
  readonly onError?: 'stop' | 'skip' | undefined;
  /** How far apart the `low` and `high` of a confidence may be. */
  readonly precision?: number | undefined;
  /** Keeps the rows of a TREND's window, so that `query.drill()` can answer what their sums cannot. */
  readonly keepRows?: boolean | undefined;
}

/** An expression and the loop that works it out. */
export interface Computed<C> {
  readonly expression: Expression;
  readonly evaluate: Evaluator<C>;
}

export interface Request {
  readonly evaluate: Evaluator<Column>;
  /** Set if rows where this number is null are skipped. */
  readonly required?: Expression;
}

/** An uncertain number. A part that it does not have is absent. */
export interface Measure {
  readonly mean: Slot<Float64Array>;
  /** Of its normal noise. */
  readonly variance?: Slot<Float64Array> | undefined;
  /** Of its uniform noise. */
  readonly halfWidth?: Slot<Float64Array> | undefined;
}

/** What a verb knows of the input, and how it asks for the columns that its batches are to have. */
export class Scope {
  /** With the defaults filled in. */
  readonly from: From;
  readonly settings: Settings;
  readonly reading: Reading;
  readonly columns: InputColumns;
  /** Absent if the input has no time. */
  readonly timeline: Timeline | undefined;
  readonly time: Computed<Float64Array> | undefined;
  readonly probability: Computed<Float64Array> | undefined;
  readonly requests: Request[] = [];
  filter: Evaluator<Float64Array> | undefined;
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
    this.from = withDefaults(from, this.columns, verb);

    const { time, probability } = this.from;
    if (time) {
      const compiler = this.compiler();
      const column = time.kind === 'reference' ? this.columns.find(time) : undefined;
      // With no value to go by, the times are whatever the query's durations are for.
      const isUnseen = column !== undefined && !column.looksLike;
      const isPlain = isUnseen ? !hasUnit(verb.source) : compiler.looseKind(time) === 'number';
      const code = compiler.any(time, isPlain ? 'number' : 'date');
      const isDated = code.type !== 'number';
      this.time = {
        expression: time,
        evaluate: compiler.numbers(compiler.convert(code, isDated ? 'date' : 'number', time).js, time),
      };
      this.timeline = new Timeline(isDated, this.reading.zone, dateFormula(textOf(time), column?.example));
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
    return new ColumnCompiler(this.columns, this.reading, this.timeKind);
  }

  /** Drops the rows where the condition does not hold. They still move the clock. */
  where(condition: Expression | undefined): void {
    this.filter = condition && this.#numbers(condition, 'boolean');
  }

  request<C extends Column>(evaluate: Evaluator<C>, required?: Expression): Slot<C> {
    return new Slot(this.requests.push({ evaluate, required }) - 1);
  }

  /** A number, a date, a duration or a condition. Null is NaN. */
  numbers(expression: Expression, type: Type = 'number'): Slot<Float64Array> {
    return this.request(this.#numbers(expression, type));
  }

  /** A number that may be uncertain. Rows where it is null are skipped, and counted. */
  measure(expression: Expression): Measure {
    const compiler = this.compiler();
    const { js, noise }: Code = uncertainNumber(expression, compiler);
    const part = (code: string): Slot<Float64Array> => this.request(compiler.numbers(code, expression), expression);
    return {
      mean: part(js),
      variance: noise?.variance ? part(noise.variance) : undefined,
      halfWidth: noise?.halfWidth ? part(noise.halfWidth) : undefined,
    };
  }

  /** Values to group by, as answers show them. */
  key(expression: Expression): Slot<Coded> {
    if (expression.kind === 'reference' && !(this.timeline && isTime(expression))) {
      const { name } = this.columns.find(expression);
      this.columns.use(name, 'text');
      const isNumber = (): boolean => this.columns.kinds.get(name) === 'number';
      return this.request((reader) => (isNumber() ? codedFromNumbers(reader.numbers(name)) : reader.values(name)));
    }
    const compiler = this.compiler();
    const code = compiler.any(expression);
    if (expression.kind === 'literal')
      throw errorAt(expression.place, 'This is the same for every row', 'Name a column.');
    return this.request(compiler.coded(code, expression));
  }

  /** Whether a source that can leave columns out has to give this one. */
  wants(column: string): boolean {
    if (!this.#shown || mayBeProbability(column)) return true;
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
