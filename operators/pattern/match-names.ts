import { errorAt } from '../../protocol/errors.ts';
import { fold, type Kind } from '../../protocol/formats/values/rows.ts';
import { nameOf, textOf, type Call, type Expression, type Reference } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import type { Code } from '../expressions/code.ts';
import type { Carried } from './carried.ts';
import { EventNames } from './event-names.ts';
import { mentionOf, type Mention } from './mentions.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { PatternSyntax } from './syntax.ts';

/** The parameters of code compiled here. */
export const OF_MATCH = 'log, run, time, confidence, low, high';
export type OfMatch = [log: RowLog, run: Run, time: number, confidence: number, low: number, high: number];

const NUMBERS = ['confidence', 'low', 'high'];

/** The names that HAVING and RETURN can use: the match's events, an answer's own fields, and the columns they share. */
export class MatchNames extends EventNames {
  readonly timeKind = this.carried.scope.timeKind ?? 'number';
  readonly #syntax: PatternSyntax;

  constructor(syntax: PatternSyntax, carried: Carried) {
    super(carried, syntax.components, new Program(), syntax.positives.length - 1);
    this.#syntax = syntax;
  }

  /** The name in lower case, if the expression is a lone name that is not an event's. */
  wordOf(expression: Expression): string | undefined {
    const isWord = expression.kind === 'reference' && expression.path.length === 1;
    return isWord && !mentionOf(expression, this.components) ? fold(nameOf(expression)) : undefined;
  }

  isConfidence(expression: Expression): boolean {
    if (expression.kind !== 'call') return this.wordOf(expression) === 'confidence';
    return expression.name === 'CONF' && expression.operands.length === 1 && expression.operands[0].kind === 'star';
  }

  /** For a name with no event before it, what to read in the match's last row. */
  sharedColumn(reference: Reference): Expression | undefined {
    const { partition, agreed, isExists, every } = this.#syntax;
    const name = fold(nameOf(reference));
    if (mentionOf(reference, this.components) || name === 'time' || NUMBERS.includes(name)) return undefined;
    const named = partition.find((each) => [fold(each.name), `partition.${fold(each.name)}`].includes(name));
    const isAgreed = agreed.some((column) => column.kind === 'reference' && fold(nameOf(column)) === name);
    return named?.expression ?? (!every && (isAgreed || isExists) ? reference : undefined);
  }

  protected override columnOf(reference: Reference): Expression | undefined {
    return this.sharedColumn(reference) ?? super.columnOf(reference);
  }

  isComputed(expression: Expression): boolean {
    return NUMBERS.includes(this.wordOf(expression) ?? '');
  }

  override resolve(reference: Reference, wanted: Kind | undefined): Code {
    const word = this.wordOf(reference) ?? '';
    if (word === 'time') return { type: this.timeKind, js: 'time' };
    if (NUMBERS.includes(word)) return { type: 'number', js: word };
    const shared = this.sharedColumn(reference);
    return shared ? this.carried.read(shared, wanted)('run.row') : super.resolve(reference, wanted);
  }

  override call(call: Call): Code | undefined {
    return this.isConfidence(call) ? { type: 'number', js: 'confidence' } : super.call(call);
  }

  override mention(reference: Reference): Mention {
    const { isExists, positives, every } = this.#syntax;
    const { place } = reference;
    if (every) {
      const fix = 'Its fields are time, confidence, low, high, and the names in PARTITION BY.';
      throw errorAt(place, `The answer for a period has no ${textOf(reference)}`, fix);
    }
    const mention = super.mention(reference);
    const { component, part } = mention;
    if (component.isNegated)
      throw errorAt(place, `${component.name} is negated, so a match has no row for it`, 'Move this to WHERE.');
    if (isExists && (component !== positives.at(-1) || (part !== 'only' && part !== 'last'))) {
      const problem = `An answer of EXISTS stands for many matches, which differ in ${textOf(reference)}`;
      throw errorAt(place, problem, 'They share only their last row. Name its columns alone.');
    }
    return mention;
  }
}
