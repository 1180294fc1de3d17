import { errorAt } from '../../protocol/errors.ts';
import type { Kind, Look } from '../../protocol/formats/values/rows.ts';
import { textOf, type Call, type Expression, type Reference } from '../../protocol/language/tree.ts';
import type { Program } from '../../protocol/program.ts';
import type { Code, Names } from '../expressions/code.ts';
import { Compiler } from '../expressions/compiler.ts';
import type { Carried } from './carried.ts';
import { isOfElement, looksBack, mentionOf, mentionsIn, unknownEvent, type Mention } from './mentions.ts';
import { TOTALS, TOTALS_WIDTH, holdsThroughout } from './run.ts';
import type { Component } from './syntax.ts';

/** Code for the run as it was at a component's last row. */
export const runAt = ({ rank }: Component, bound: number): string => `run${'.earlier'.repeat(bound - rank)}`;

/**
 * Names such as `a.x` and `AVG(b[].x)`, as code over a run. That code sees `log`, a `run` whose latest row has rank
 * `bound`, and, if there is an `offeredTo`, a `row` that is on offer to that component.
 */
export class EventNames implements Names {
  readonly compiler: Compiler;
  readonly carried: Carried;
  protected readonly components: readonly Component[];
  readonly #bound: number;
  readonly #offeredTo: Component | undefined;
  /** The lists whose rows the condition at hand is going through. */
  #looped: readonly Component[] = [];

  constructor(
    carried: Carried,
    components: readonly Component[],
    program: Program,
    bound: number,
    offeredTo?: Component,
  ) {
    this.carried = carried;
    this.components = components;
    this.#bound = bound;
    this.#offeredTo = offeredTo;
    this.compiler = new Compiler(this, carried.scope.reading, program);
  }

  /** Code that is true where the condition holds. One on `b[i]` of a finished list has to hold for all of its rows. */
  test(condition: Expression): string {
    const { program } = this.compiler;
    const mentions = mentionsIn(condition, this.components).filter(
      (mention) => isOfElement(mention) && mention.component !== this.#offeredTo,
    );
    this.#looped = [...new Set(mentions.map(({ component }) => component))];
    const test = this.#looped.reduce((inner, list) => {
      const skipped = +mentions.some((mention) => mention.component === list && looksBack(mention));
      return program.call(holdsThroughout, runAt(list, this.#bound), `${skipped}`, `(element${list.rank}) => ${inner}`);
    }, this.compiler.test(condition));
    this.#looped = [];
    return test;
  }

  looseKind(reference: Reference): Look | undefined {
    const column = this.columnOf(reference);
    return column && this.carried.scope.compiler().looseKind(column);
  }

  requireExact(reference: Reference): void {
    const column = this.columnOf(reference);
    if (column) this.carried.scope.requireExact(column);
  }

  resolve(reference: Reference, wanted: Kind | undefined): Code {
    const mention = this.mention(reference);
    const { part, column } = mention;
    const text = textOf(reference);
    if (part === 'length') return { type: 'number', js: `${this.#runOf(mention, reference)}.count` };
    if (!column) throw errorAt(reference.place, `${text} is not a value`, 'Name one of its columns, after a dot.');
    if (part === 'all' || part === 'soFar')
      throw errorAt(reference.place, `${text} is many values`, `Write AVG(${text}), or SUM, MIN, MAX or COUNT.`);
    return this.carried.read(column, wanted)(this.rowOf(mention, reference));
  }

  call(call: Call): Code | undefined {
    const { name, place, operands } = call;
    const [operand] = operands;
    if (operands.length !== 1 || !(name === 'AVG' || Object.hasOwn(TOTALS, name))) return undefined;
    const mention = operand.kind === 'reference' ? this.mention(operand) : undefined;
    if (name === 'COUNT' && mention?.part === 'all' && !mention.column)
      throw errorAt(place, 'COUNT takes a column of a list', `The list's length is ${mention.component.name}.LEN.`);
    if (!mention?.column || (mention.part !== 'all' && mention.part !== 'soFar'))
      throw errorAt(place, `${name} takes a column of a list`, `Write it as in ${name}(b[].x).`);
    const kind = this.looseKind(operand as Reference);
    // Totals are of numbers, so text is counted by its length, which is null where the text is.
    const totalled: Expression =
      name === 'COUNT' && (kind === 'text' || kind === 'duration')
        ? { ...call, name: 'LENGTH', operands: [mention.column] }
        : mention.column;
    const column = this.carried.read(totalled, name !== 'SUM' && kind === 'date' ? 'date' : 'number');
    const { type, isDay } = column('row');
    const isExtreme = name === 'MIN' || name === 'MAX';
    if (isExtreme && type === 'number') this.carried.scope.requireExact(totalled);
    const at = this.carried.total(mention.component, column) * TOTALS_WIDTH;
    const total = (offset: number): string => `${this.#runOf(mention, operand)}.totals[${at + offset}]`;
    if (name === 'AVG') return { type, isDay: false, js: `(${total(TOTALS.SUM)} / ${total(TOTALS.COUNT)})` };
    const js = total(TOTALS[name as keyof typeof TOTALS]);
    return isExtreme ? { type, isDay, js } : { type: 'number', isDay: false, js };
  }

  mention(reference: Reference): Mention {
    const mention = mentionOf(reference, this.components);
    if (mention) return mention;
    const [{ name }, ...rest] = reference.path;
    if (rest.length > 0) throw unknownEvent(reference, this.components);
    const { name: example, isList } = this.components[0];
    const advice = `Write it as in ${example}${isList ? '[1]' : ''}.${textOf(reference)}. Text goes in 'single quotes'.`;
    throw errorAt(reference.place, `This does not say which event's ${name} is meant`, advice);
  }

  rowOf(mention: Mention, expression: Expression): string {
    const { component, part } = mention;
    const isOnOffer = part === 'only' || part === 'each' || (part === 'first' && this.#bound < component.rank);
    if (component === this.#offeredTo && isOnOffer) return 'row';
    return `${this.#runOf(mention, expression)}.${part === 'first' ? 'head' : 'row'}`;
  }

  /** What a name reads in the input's rows. */
  protected columnOf(reference: Reference): Expression | undefined {
    return mentionOf(reference, this.components)?.column;
  }

  /** Code for the run whose latest row, or whose totals, the mention means. */
  #runOf(mention: Mention, expression: Expression): string {
    const { component } = mention;
    if (!isOfElement(mention) || component === this.#offeredTo) return runAt(component, this.#bound);
    if (this.#looped.includes(component)) return `element${component.rank}${looksBack(mention) ? '.previous' : ''}`;
    throw errorAt(expression.place, 'There is no i here', `${component.name}[].x is the whole list.`);
  }
}
