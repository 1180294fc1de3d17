import { allocate } from '../../protocol/columns/arena.ts';
import { codedFrom, type Value } from '../../protocol/columns/columns.ts';
import { didYouMean, errorAt } from '../../protocol/errors.ts';
import { Vector } from '../../protocol/formats/output/vector.ts';
import { fold, type Kind, type Look } from '../../protocol/formats/values/rows.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import { nameOf, type Expression, type Call, type Reference } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import type { Code, Names } from '../expressions/code.ts';
import { Compiler } from '../expressions/compiler.ts';
import type { Scope } from '../scan/scope.ts';
import { shownKeys, dateFromKey, keyCode } from '../shared/keys/answer-keys.ts';
import type { Atoms } from '../shared/probability/atoms.ts';
import { METHODS } from '../shared/probability/bracket.ts';
import { NUMBERS, STATES, type TrendChunk } from './chunk.ts';
import { BELIEFS, CONFIDENCE, linesFromAtoms, type Line } from './confidence/beliefs.ts';
import type { Inquiry } from './confidence/inquiry.ts';
import type { Cuboid } from './cuboids.ts';
import type { TrendSyntax } from './syntax.ts';

/** A chunk, with what only the coordinator makes of it. */
export type Shown = TrendChunk & {
  readonly shown?: { readonly from: Value; readonly to: Value; readonly cellAt: (i: number) => object };
};

/** Compiled code takes a chunk, and the place `i` of a cell in it. */
export type OfCell<T> = (chunk: Shown, i: number) => T;

const SKETCH_FIELDS = ['from', 'to', 'cell', ...NUMBERS.filter((name) => name !== 'is_estimate')];

const textFrom = (value: Value): string | null => value?.toString() ?? null;
const numberAt = (name: (typeof NUMBERS)[number]): string =>
  `chunk.values[i * ${NUMBERS.length} + ${NUMBERS.indexOf(name)}]`;
const beliefAt = (at: number): string => `chunk.beliefs.numbers[i * chunk.beliefs.width + ${at}]`;
const linesOrNull = (atoms: Atoms | null | undefined): Line[] | null => (atoms ? linesFromAtoms(atoms) : null);

/** The names that HAVING, ORDER BY and RETURN can use: an answer's fields, and its cell's dimensions. */
export class Fields implements Names {
  readonly compiler: Compiler;
  /** The fields that an answer can show without RETURN. */
  readonly names: readonly string[];
  readonly #inquiry: Inquiry | undefined;
  readonly #syntax: TrendSyntax;
  readonly #dimensions: TrendSyntax['grouping']['dimensions'];
  readonly #scope: Scope;
  /** By dimension. */
  readonly #keys: readonly Vector<TrendChunk>[];

  constructor(syntax: TrendSyntax, scope: Scope, inquiry: Inquiry | undefined) {
    const subject = inquiry?.question?.subject;
    const beliefs = BELIEFS.filter(
      (name) => name === 'method' || (name === 'underlying_confidence' ? subject === 'slope' : subject),
    );
    this.names = [...SKETCH_FIELDS, ...beliefs].toSpliced(3, 0, ...(syntax.alert ? ['state'] : []));
    this.#inquiry = inquiry;
    this.#syntax = syntax;
    this.#dimensions = syntax.grouping.dimensions;
    this.#scope = scope;
    this.compiler = new Compiler(this, scope.reading, new Program());
    this.#keys = syntax.grouping.dimensions.map((_, at) => {
      const show = this.showOf(at);
      return new Vector(({ keys }, rows) => shownKeys(keys[at + 1], rows, show));
    });
  }

  build<T>(js: string): OfCell<T> {
    return this.compiler.program.build('chunk, i', `return ${js};`);
  }

  /** How a dimension's values are shown, if not as they are. */
  showOf(dimension: number): ((key: Value) => Value) | undefined {
    return this.#scope.dateKey(this.#dimensions[dimension].expression)?.show;
  }

  /** What an answer shows of an expression, or of a field by its own name: as code, and if it can be, for a template. */
  shown(expression: Expression | string): { js: string; vector: ((cuboid: Cuboid) => object) | undefined } {
    const spelled =
      typeof expression === 'string' ? expression : expression.kind === 'reference' ? nameOf(expression) : '';
    const name = fold(spelled);
    const field = this.#field(name);
    const code = field ?? this.compiler.any(expression as Expression);
    const js = name === 'from' || name === 'to' ? `chunk.shown.${name}` : this.compiler.present(code);
    const cellOf = ({ dimensions }: Cuboid): object =>
      Object.fromEntries(dimensions.map((at) => [this.#dimensions[at].name, this.#keys[at]]));
    if (name === 'cell') return { js, vector: cellOf };
    const vector = this.#keys[field || !spelled ? -1 : this.dimensionOf(spelled)] ?? this.#vectorOf(name, code, js);
    return { js, vector: vector && (() => vector) };
  }

  #vectorOf(name: string, code: Code, js: string): Vector<TrendChunk> | undefined {
    if (name === 'from' || name === 'to')
      return new Vector(({ from, time }, { length }) => ({
        codes: new Int32Array(length),
        values: [this.#scope.requireTimeline().show(name === 'to' ? time : from)],
      }));
    if (code.type === 'object') return undefined;
    if (code.type !== 'number') {
      const valueAt = this.build<Value>(js);
      return new Vector((chunk, rows) => codedFrom(rows.length, (at) => valueAt(chunk, rows[at])));
    }
    const fill = this.compiler.program.build<(chunk: TrendChunk, rows: Int32Array, into: Float64Array) => Float64Array>(
      'chunk, rows, into',
      `for (let at = 0; at < rows.length; at++) { const i = rows[at]; into[at] = ${code.js}; } return into;`,
    );
    return new Vector((chunk, rows) => fill(chunk, rows, allocate(Float64Array, rows.length)));
  }

  looseKind(reference: Reference): Look | undefined {
    const expression = this.#dimensions[this.dimensionOf(nameOf(reference))]?.expression;
    if (!expression || this.#scope.dateKey(expression)) return undefined;
    return this.#scope.compiler().looseKind(expression) ?? 'number';
  }

  requireExact(reference: Reference): void {
    const expression = this.#dimensions[this.dimensionOf(nameOf(reference))]?.expression;
    if (expression) this.#scope.requireExact(expression);
  }

  isComputed(reference: Reference): boolean {
    const name = nameOf(reference);
    return this.dimensionOf(name) < 0 && !['from', 'to'].includes(fold(name));
  }

  resolve(reference: Reference, wanted: Kind | undefined): Code {
    const name = nameOf(reference);
    const field = this.#field(fold(name));
    if (field) return field;
    const at = this.dimensionOf(name);
    if (at < 0) throw this.#unknown(name, reference);
    const js = keyCode('chunk.keys', at + 1);
    const date = this.#scope.dateKey(this.#dimensions[at].expression);
    if (date) return { type: 'date', isDay: date.isDay, js: this.compiler.program.call(dateFromKey, js) };
    if (!wanted) return { type: 'object', js };
    return this.compiler.convert({ type: 'text', js: this.compiler.program.call(textFrom, js) }, wanted, reference);
  }

  #unknown(name: string, { place }: Reference): Error {
    if (fold(name) === 'underlying_slope')
      return errorAt(
        place,
        'The slope behind the scatter is never known',
        'Ask for a probability: CONF(underlying_slope > 0).',
      );
    const names = [...this.names, ...this.#dimensions.map((dimension) => spellName(dimension.name))];
    const fix = `${didYouMean(name, names)}The fields are ${names.join(', ')}. WHERE chooses among the input's rows.`;
    return errorAt(place, `An answer has no field ${spellName(name)}`, fix);
  }

  call(call: Call): Code | undefined {
    if (call.name === 'CONF') return { type: 'number', js: beliefAt(CONFIDENCE) };
    const quantile = this.#inquiry?.quantiles.findIndex((each) => each.call === call) ?? -1;
    if (quantile >= 0) return { type: 'number', js: beliefAt(BELIEFS.length + quantile) };
    if (call.name !== 'FORECAST') return undefined;
    const x = `(chunk.lastX + ${this.stepsAhead(call)})`;
    return { type: 'number', js: `(${numberAt('intercept')} + ${numberAt('slope')} * ${x})` };
  }

  /** How far a FORECAST looks, in steps of x. */
  stepsAhead(call: Call): number {
    this.compiler.expectOperands(call, 1);
    const [ahead] = call.operands;
    const isNumber = ahead.kind === 'literal' && typeof ahead.value === 'number';
    const amount = isNumber ? { amount: Number(ahead.value), place: ahead.place } : undefined;
    const duration = ahead.kind === 'duration' ? ahead : amount;
    if (!duration) throw errorAt(ahead.place, 'FORECAST takes a duration', 'Write it out, as in FORECAST(1 hour).');
    const timeline = this.#scope.requireTimeline();
    return timeline.lengthOf(duration) / timeline.lengthOf(this.#syntax.per);
  }

  #field(name: string): Code | undefined {
    if (name === 'from' || name === 'to')
      return { type: this.#scope.timeKind ?? 'number', js: name === 'to' ? 'chunk.time' : 'chunk.from' };
    if (name === 'cell') return { type: 'object', js: '(chunk.shown?.cellAt(i) ?? chunk)' };
    if (name === 'state' && this.#syntax.alert)
      return { type: 'text', js: `${this.compiler.program.constant(STATES)}[chunk.states[i]]` };
    const belief = this.#inquiry && this.#belief(name, this.#inquiry);
    if (belief) return belief;
    if (name === 'method') return { type: 'text', js: `(${numberAt('is_estimate')} ? 'estimated' : 'exact')` };
    const number = NUMBERS.find((each) => each === name && SKETCH_FIELDS.includes(name));
    return number && { type: 'number', js: numberAt(number) };
  }

  #belief(name: string, { wantsLines }: Inquiry): Code | undefined {
    const { program } = this.compiler;
    if (name === 'lines' && wantsLines)
      return { type: 'object', js: program.call(linesOrNull, 'chunk.beliefs.lines?.[i]') };
    const at = this.names.includes(name) ? BELIEFS.findIndex((each) => each === name) : -1;
    if (at < 0) return undefined;
    if (name === 'method') return { type: 'text', js: `${program.constant(METHODS)}[${beliefAt(at)}]` };
    return { type: name === 'undecided' ? 'boolean' : 'number', js: beliefAt(at) };
  }

  /** -1 if it is none. A dimension with a field's name is reached as `cell.name`. */
  dimensionOf(spelled: string): number {
    if (this.names.includes(fold(spelled))) return -1;
    const name = spelled.replace(/^cell\./i, '');
    const names = this.#dimensions.map((dimension) => dimension.name);
    return names.includes(name) ? names.indexOf(name) : names.map(fold).indexOf(fold(name));
  }
}
