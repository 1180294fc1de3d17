/** Sorts the conditions of WHERE by the moment at which each is tested. */
import { errorAt } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { isCall, nameOf, walk, type Expression, type Reference } from '../../protocol/language/tree.ts';
import { isOfElement, isOfFinishedList, looksBack, mentionOf, mentionsIn, type Mention } from './mentions.ts';
import type { Component, PatternSyntax } from './syntax.ts';

/**
 * - `row`: it reads only the row on offer, so whole columns are tested before any run sees them.
 * - `first`, `later`, `every`: when that row of the component is on offer.
 * - `closing`: when the component's list is finished.
 * - `match`: when the match is, for a negation that names a component after it.
 */
export type Moment = 'row' | 'first' | 'later' | 'every' | 'closing' | 'match';

export interface Condition {
  readonly expression: Expression;
  readonly mentions: readonly Mention[];
  /** The component that it belongs to. */
  readonly subject: Component;
  readonly moment: Moment;
}

/**
 * `filters` name no component, and choose among the input's rows; `tests` are the rest. With `mayEquate`, `equated` has the
 * columns that equalities make the same in every row that bears on a match, which can then be keys.
 */
export function sortConditions({ conditions, components }: PatternSyntax, mayEquate: boolean) {
  for (const inner of conditions.flatMap((condition) => [...walk(condition)])) {
    if (isCall(inner, 'CONF') && inner.operands.at(0)?.kind === 'star')
      throw errorAt(inner.place, 'CONF(*) is known only once a match is whole', 'Move this to HAVING.');
  }
  const filters = conditions.filter((expression) => mentionsIn(expression, components).length === 0);
  let tests = conditions.filter((each) => !filters.includes(each)).map((each) => conditionFrom(each, components));
  const equated = [];
  for (const name of new Set(mayEquate ? tests.map(equatedName) : [])) {
    const ties = tests.filter((test) => name !== undefined && equatedName(test) === name);
    if (ties.length === 0 || !components.every((component) => isTied(component, ties))) continue;
    equated.push(ties[0].mentions[0].column as Reference);
    tests = tests.map((test) => (ties.includes(test) ? withinKey(test, components) : test));
  }
  return { filters, tests, equated };
}

function conditionFrom(expression: Expression, components: readonly Component[]): Condition {
  const mentions = mentionsIn(expression, components);
  const named = components.filter((component) => mentions.some((mention) => mention.component === component));
  const negated = named.filter(({ isNegated }) => isNegated);
  if (negated.length > 1)
    throw errorAt(expression.place, 'A condition can name only one negated component', 'Give each its own.');
  const subject = negated[0] ?? named[named.length - 1];
  const own = mentions.filter(({ component }) => component === subject);
  const readsOneRow = [...walk(expression)].every((inner) => {
    const mention = mentionOf(inner, components);
    return inner.kind !== 'reference' || (mention?.column && mention.component === subject && isOnOffer(mention));
  });
  const momentOf = (): Moment => {
    if (readsOneRow) return 'row';
    if (named.some(({ rank }) => rank > subject.rank)) return 'match';
    if (own.some(isOfFinishedList)) return 'closing';
    return own.some(looksBack) ? 'later' : own.some(isOfElement) ? 'every' : 'first';
  };
  return { expression, mentions, subject, moment: momentOf() };
}

const isOnOffer = ({ part }: Mention): boolean => part === 'only' || part === 'each';

/** The column, if the condition is `x.column = y.column`. */
function equatedName({ expression, mentions, subject, moment }: Condition): string | undefined {
  if (!isCall(expression, '=') || expression.operands.some(({ kind }) => kind !== 'reference')) return undefined;
  const isOneRow = ({ part, component }: Mention): boolean =>
    part === 'previous' ? component === subject : part !== 'all' && part !== 'soFar';
  if (moment === 'row' || moment === 'closing' || mentions.length !== 2 || !mentions.every(isOneRow)) return undefined;
  const [left, right] = mentions.map(({ column }) => column && nameOf(column));
  return left === right && left !== undefined && fold(left) !== 'time' ? left : undefined;
}

/** Whether only rows with the value of the match's first row can fit the component. */
function isTied(component: Component, ties: readonly Condition[]): boolean {
  const partOf = (mention: Mention): string => (mention.component === component ? mention.part : 'other');
  const has = (...pairs: string[]): boolean =>
    ties.some(({ subject, mentions }) => subject === component && pairs.includes(mentions.map(partOf).sort().join()));
  const isFirstTied = component.bit === 1 || has('only,other', 'each,other', 'first,other');
  return isFirstTied && (component.most === 1 || has('each,other', 'each,previous', 'each,first'));
}

/** Among the rows of one key, all that is left of an equality is that null equals nothing. */
function withinKey(tie: Condition, components: readonly Component[]): Condition {
  const { expression, mentions, subject } = tie;
  const own = mentions.findIndex(({ component }) => component === subject);
  const other = mentions[1 - own];
  if (!isCall(expression, '=') || !isOnOffer(mentions[own]) || other.component === subject) return tie;
  return conditionFrom({ ...expression, operands: [expression.operands[own], expression.operands[own]] }, components);
}

/** A `row` condition as one over the input's columns. */
export function overInput(expression: Expression): Expression {
  if (expression.kind === 'reference') return { ...expression, path: expression.path.slice(1) };
  return expression.kind === 'call' ? { ...expression, operands: expression.operands.map(overInput) } : expression;
}
