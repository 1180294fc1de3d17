/** The conditions of WHERE that choose a period: those that name only the time, or the columns that it is made of. */
import { QueryError, ValueError, unless } from '../../protocol/errors.ts';
import { conjuncts, joined, walk, type Expression, type Reference } from '../../protocol/language/tree.ts';
import type { Names } from '../expressions/code.ts';
import { Compiler } from '../expressions/compiler.ts';
import { isTime } from '../scan/column-compiler.ts';
import type { Scope } from '../scan/scope.ts';

export interface PeriodCondition {
  readonly expression: Expression;
  /** Whether it holds at a time. Absent if it names a column whose value does not follow from the time. */
  readonly holdsAt: ((time: number) => boolean) | undefined;
  /** Whether it only bounds the time, and so holds throughout between any two times at which it holds. */
  readonly isRange: boolean;
}

const BOUNDS = new Set(['<', '<=', '>', '>=', '=', 'BETWEEN']);
const PARTS = ['YEAR', 'MONTH', 'DAY', 'HOUR', 'MINUTE', 'SECOND'];
const COUNTS_A_SECOND: Partial<Record<string, number>> = {
  EPOCH_SECONDS: 1,
  EPOCH_MILLIS: 1e3,
  EPOCH_MICROS: 1e6,
  EPOCH_NANOS: 1e9,
};

const referencesIn = (expression: Expression): Reference[] =>
  [...walk(expression)].filter((each) => each.kind === 'reference');

export function periodConditionOf(where: Expression | undefined, scope: Scope): PeriodCondition | undefined {
  const made = scope.time?.expression;
  if (!where || !made) return undefined;
  const columnOf = (reference: Reference): string => scope.columns.find(reference).name;
  const sources = new Set(referencesIn(made).map(columnOf));
  const conditions = conjuncts(where).filter((condition) => {
    const names = referencesIn(condition);
    return names.length > 0 && names.every((name) => isTime(name) || sources.has(columnOf(name)));
  });
  if (conditions.length === 0) return undefined;
  const expression = joined('AND', conditions);
  const inverses = new Map(inversesOf(made).map(([column, inverse]) => [columnOf(column), inverse]));
  const holdsAt = testOfTime(expression, scope, (reference) => inverses.get(columnOf(reference)));
  return { expression, holdsAt, isRange: holdsAt !== undefined && conditions.every((each) => isBound(each, made)) };
}

function isBound(condition: Expression, made: Expression): boolean {
  if (condition.kind !== 'call' || !BOUNDS.has(condition.name)) return false;
  const [name, ...others] = referencesIn(condition);
  return others.length === 0 && condition.operands.includes(name) && (isTime(name) || made.kind === 'reference');
}

/** The columns of the time's expression whose values follow from the time, each with the expression that gives it. */
function inversesOf(made: Expression): [Reference, Expression][] {
  const { place } = made;
  const call = (name: string, ...operands: Expression[]): Expression => ({ kind: 'call', name, operands, place });
  const time: Expression = { kind: 'reference', path: [{ name: 'time' }], place };
  if (made.kind !== 'call') return made.kind === 'reference' ? [[made, time]] : [];
  const value = COUNTS_A_SECOND[made.name];
  return made.operands.flatMap((operand, at): [Reference, Expression][] => {
    if (operand.kind !== 'reference') return [];
    if (made.name === 'MAKE_TIMESTAMP') return [[operand, call(PARTS[at], time)]];
    return value ? [[operand, call('*', call('EPOCH', time), { kind: 'literal', value, place })]] : [];
  });
}

function testOfTime(
  condition: Expression,
  scope: Scope,
  inverseOf: (reference: Reference) => Expression | undefined,
): PeriodCondition['holdsAt'] {
  const names: Names = {
    resolve(reference, wanted) {
      if (isTime(reference)) return { type: scope.timeKind ?? 'number', js: 'time' };
      const inverse = inverseOf(reference);
      if (!inverse || wanted === 'text') throw new QueryError('The time does not tell how the column is spelled');
      return compiler.any(inverse);
    },
  };
  const compiler = new Compiler(names, scope.reading);
  const test = unless(QueryError, () =>
    compiler.program.build<(time: number) => boolean>('time', `return ${compiler.test(condition)};`),
  );
  return test && ((time) => unless(ValueError, () => test(time)) ?? false);
}
