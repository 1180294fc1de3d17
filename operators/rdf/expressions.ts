/** Compiles SPARQL expressions to closures over columns of ids. Undefined is SPARQL's error. */
import { ValueError, didYouMean, errorAt, type Place } from '../../protocol/errors.ts';
import type { Call, Exists, Expression, Variable } from '../../protocol/language/sparql/algebra.ts';
import { RSPU } from '../../protocol/terms/vocabulary.ts';
import type { TermDictionary } from './dictionary.ts';
import { areEqual, truthOf } from './functions/comparison.ts';
import type { Definition, Implementation, Moment } from './functions/definition.ts';
import { columnOf, type Solutions } from './solutions.ts';
import { FALSE, TRUE, booleanOf, termFromKey, type Term } from './term.ts';

export type Compiled = (row: number) => Term | undefined;

export interface Formula {
  /** Each of these must have its column before `bind`. */
  readonly tests: readonly Exists[];
  /** The result holds until the next call. */
  bind(solutions: Solutions): Compiled;
}

interface Environment {
  readonly dictionary: TermDictionary;
  readonly functions: ReadonlyMap<string, Definition>;
  readonly moment: Moment;
  readonly placeOf: (word: string) => Place;
}

type Form = (operands: Compiled[]) => Compiled;

const shortName = (name: string): string => name.replace(RSPU, 'rspu:');

function connective(decisive: boolean): Form {
  return (operands) => (row) => {
    let result: Term | undefined = booleanOf(!decisive);
    for (const operand of operands) {
      const truth = truthOf(operand(row));
      if (truth === decisive) return booleanOf(truth);
      if (truth === undefined) result = undefined;
    }
    return result;
  };
}

function membership(found: Term, missing: Term): Form {
  return ([sought, ...list]) =>
    (row) => {
      const term = sought(row);
      let result: Term | undefined = missing;
      for (const item of list) {
        const other = item(row);
        const isEqual = term && other && areEqual(term, other);
        if (isEqual) return found;
        if (isEqual === undefined) result = undefined;
      }
      return result;
    };
}

const bound: Form = (operands) => (row) => booleanOf(operands[0](row) !== undefined);

const coalesce: Form = (operands) => (row) =>
  operands.reduce<Term | undefined>((term, operand) => term ?? operand(row), undefined);

const choice: Form = (operands) => (row) => {
  const truth = truthOf(operands[0](row));
  return truth === undefined ? undefined : operands[truth ? 1 : 2](row);
};

/** The forms that an error in an operand need not spoil. */
const FORMS = new Map([
  ['||', connective(true)],
  ['&&', connective(false)],
  ['in', membership(TRUE, FALSE)],
  ['notin', membership(FALSE, TRUE)],
  ['bound', bound],
  ['coalesce', coalesce],
  ['if', choice],
]);

/** Fails with a `QueryError` for a call that could never work. */
export function formulaOf(root: Expression, environment: Environment): Formula {
  const { dictionary } = environment;
  const tests: Exists[] = [];
  const variables: Variable[] = [];
  let columns: Int32Array[] = [];
  const compile = (expression: Expression): Compiled => {
    if (typeof expression === 'string') {
      const term = termFromKey(expression);
      return () => term;
    }
    if (typeof expression === 'number') {
      const at = variables.push(expression) - 1;
      return (row) => dictionary.term(columns[at][row]);
    }
    if (expression.type === 'exists') return compile(tests[tests.push(expression) - 1].variable);
    const operands = expression.operands.map(compile);
    return FORMS.get(expression.name)?.(operands) ?? compileCall(expression, operands, environment);
  };
  const compiled = compile(root);
  const bind = (solutions: Solutions): Compiled => {
    columns = variables.map((variable) => columnOf(solutions, variable));
    return compiled;
  };
  return { tests, bind };
}

function compileCall(call: Call, operands: readonly Compiled[], environment: Environment): Compiled {
  const implementation = implementationOf(call, environment);
  const { moment } = environment;
  const terms: Term[] = [];
  return (row) => {
    for (let at = 0; at < operands.length; at++) {
      const term = operands[at](row);
      if (term === undefined) return undefined;
      terms[at] = term;
    }
    moment.row = row;
    try {
      return implementation(terms, moment);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      moment.countError(`${shortName(call.name)}: ${error.message}`);
      return undefined;
    }
  };
}

function implementationOf({ name, operands }: Call, { functions, placeOf }: Environment): Implementation {
  const [definition, place, short] = [functions.get(name), placeOf(name), shortName(name)];
  if (!definition) {
    const known = [...functions.keys()].filter((each) => each.includes(':')).map(shortName);
    const fix = didYouMean(short, known).trim() || 'An --extension can add one.';
    throw errorAt(place, `There is no function ${short}`, fix);
  }
  const { least, most = least, make } = definition;
  if (operands.length < least || operands.length > most)
    throw errorAt(place, `${short} takes ${least}${most > least ? ' or more' : ''} arguments, not ${operands.length}`);
  const constants = operands.map((operand) => (typeof operand === 'string' ? termFromKey(operand) : undefined));
  const check = <Result>(at: number, work: () => Result): Result => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      const own = placeOf(constants[at]?.text ?? '');
      throw errorAt(own.end > 0 && !constants[at]?.isLiteral ? own : place, error.message);
    }
  };
  return check(-1, () => make({ constants, check }));
}
