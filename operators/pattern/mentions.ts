/** What a name such as `a.x` or `b[i-1].x` speaks of. */
import { didYouMean, errorAt } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { isCall, nameOf, walk, type Expression, type Reference, type Step } from '../../protocol/language/tree.ts';
import type { Component } from './syntax.ts';

/** In order: `a`, `b[1]`, `b[i]`, `b[i-1]`, `b[..i-1]`, `b[b.LEN]`, `b[]`, `b.LEN`. */
type Part = 'only' | 'first' | 'each' | 'previous' | 'soFar' | 'last' | 'all' | 'length';

export interface Mention {
  readonly component: Component;
  readonly part: Part;
  /** Absent if it names whole rows, or a length. */
  readonly column: Reference | undefined;
}

export const isOfElement = ({ part }: Mention): boolean => part === 'each' || part === 'previous' || part === 'soFar';
export const looksBack = ({ part }: Mention): boolean => part === 'previous' || part === 'soFar';
export const isOfFinishedList = ({ part }: Mention): boolean => part === 'last' || part === 'all' || part === 'length';

/** Undefined if the name does not start with a component's. */
export function mentionOf(expression: Expression, components: readonly Component[]): Mention | undefined {
  if (expression.kind !== 'reference') return undefined;
  const [step, ...path] = expression.path;
  const component =
    components.find(({ name }) => name === step.name) ?? components.find(({ name }) => fold(name) === fold(step.name));
  if (!component) return undefined;
  const { name, isList } = component;
  const column = path.length > 0 ? { ...expression, path } : undefined;
  if (!isList && step.subscript) throw errorAt(expression.place, `${name} is one row, not a list`, `Write ${name}.x.`);
  if (!isList) return { component, part: 'only', column };
  if (!step.subscript && column && fold(nameOf(column)) === 'len')
    return { component, part: 'length', column: undefined };
  const part = step.subscript ? partOf(step.subscript, name) : column ? undefined : 'all';
  if (part) return { component, part, column };
  const fix = `Write ${name}[1].x, ${name}[i].x, ${name}[i-1].x, ${name}[${name}.LEN].x, AVG(${name}[].x) or AVG(${name}[..i-1].x).`;
  throw errorAt(expression.place, `${name} is a list, and this does not say which of its rows`, fix);
}

function partOf(subscript: NonNullable<Step['subscript']>, list: string): Part | undefined {
  if (subscript.kind === 'all') return 'all';
  const { index } = subscript;
  const spells = (side: Expression, name: string): boolean =>
    side.kind === 'reference' && fold(nameOf(side)) === fold(name);
  const isOne = (side: Expression): boolean => side.kind === 'literal' && side.value === 1;
  const isPrevious = isCall(index, '-') && spells(index.operands[0], 'i') && isOne(index.operands[1]);
  if (subscript.kind === 'upTo') return isPrevious ? 'soFar' : undefined;
  if (isPrevious) return 'previous';
  return isOne(index) ? 'first' : spells(index, 'i') ? 'each' : spells(index, `${list}.LEN`) ? 'last' : undefined;
}

export function mentionsIn(expression: Expression, components: readonly Component[]): Mention[] {
  return [...walk(expression)].flatMap((inner) => mentionOf(inner, components) ?? []);
}

export function unknownEvent({ path: [{ name }], place }: Reference, components: readonly Component[]): Error {
  const names = components.map((component) => component.name);
  const fix = `${didYouMean(name, names)}The events are ${names.join(', ')}.`;
  return errorAt(place, `The pattern has no event called ${name}`, fix);
}
