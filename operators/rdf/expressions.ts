/** Compiles SPARQL expressions to closures over columns of ids. Undefined is SPARQL's error. */
import { ValueError, didYouMean, errorAt, type Place } from '../../protocol/errors.ts';
import type { Call, Exists, Expression, Variable } from '../../protocol/language/sparql/algebra.ts';
import { RSPU } from '../../protocol/terms/vocabulary.ts';
import type { TermDictionary } from './dictionary.ts';
import { areEqual, truthOf } from './functions/comparison.ts';
import type { Definition, Moment } from './functions/definition.ts';
import { columnOf, type Solutions } from './solutions.ts';
import { FALSE, TRUE, booleanOf, termFromKey, type Term } from './term.ts';

type Compiled = (row: number) => Term | undefined;

export interface Formula {
  /** Each of these must have its column before `bind`. */
  readonly tests: readonly Exists[];
  /** The result holds until the next call. */
  bind(solutions: Solutions): Compiled;
}

const MOST_TALLIES = 20;

function connective(decisive: boolean): (operands: Compiled[]) => Compiled {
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

function membership(found: Term, missing: Term): (operands: Compiled[]) => Compiled {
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

/** The forms that an error in an operand need not spoil. */
const FORMS = new Map<string, (operands: Compiled[]) => Compiled>([
  ['||', connective(true)],
  ['&&', connective(false)],
  ['in', membership(TRUE, FALSE)],
  ['notin', membership(FALSE, TRUE)],
  [
    'bound',
    ([variable]) =>
      (row) =>
        booleanOf(variable(row) !== undefined),
  ],
  [
    'coalesce',
    (operands) => (row) => operands.reduce<Term | undefined>((term, operand) => term ?? operand(row), undefined),
  ],
  [
    'if',
    ([condition, yes, no]) =>
      (row) => {
        const truth = truthOf(condition(row));
        return truth === undefined ? undefined : (truth ? yes : no)(row);
      },
  ],
]);

export class Expressions {
  /** How often each function failed, by its message. */
  readonly tallies: Record<string, number> = {};
  isCounting = true;
  readonly #dictionary: TermDictionary;
  readonly #functions: ReadonlyMap<string, Definition>;
  readonly #moment: Moment;
  readonly #placeOf: (word: string) => Place;
  readonly #formulas = new Map<Expression, Formula>();

  constructor(
    dictionary: TermDictionary,
    functions: ReadonlyMap<string, Definition>,
    moment: Moment,
    placeOf: (word: string) => Place,
  ) {
    this.#dictionary = dictionary;
    this.#functions = functions;
    this.#moment = moment;
    this.#placeOf = placeOf;
  }

  /** Fails with a `QueryError` for a call that could never work. */
  formulaOf(expression: Expression): Formula {
    const formula = this.#formulas.get(expression) ?? this.#formula(expression);
    this.#formulas.set(expression, formula);
    return formula;
  }

  #formula(root: Expression): Formula {
    const dictionary = this.#dictionary;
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
      return FORMS.get(expression.name)?.(operands) ?? this.#call(expression, operands);
    };
    const compiled = compile(root);
    const bind = (solutions: Solutions): Compiled => {
      columns = variables.map((variable) => columnOf(solutions, variable));
      return compiled;
    };
    return { tests, bind };
  }

  #call(call: Call, operands: readonly Compiled[]): Compiled {
    const implementation = this.#implementationOf(call);
    const moment = this.#moment;
    const terms: Term[] = [];
    return (row) => {
      for (let at = 0; at < operands.length; at++) {
        const term = operands[at](row);
        if (term === undefined) return undefined;
        terms[at] = term;
      }
      moment.row = row;
      try {
        return implementation(terms);
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        if (this.isCounting) this.#count(`${shortName(call.name)}: ${error.message}`);
        return undefined;
      }
    };
  }

  #implementationOf({ name, operands }: Call): (terms: readonly Term[]) => Term | undefined {
    const definition = this.#functions.get(name);
    const place = this.#placeOf(name);
    if (!definition) {
      const known = [...this.#functions.keys()].filter((each) => each.includes(':')).map(shortName);
      throw errorAt(
        place,
        `There is no function ${shortName(name)}`,
        didYouMean(shortName(name), known).trim() || 'An --extension can add one.',
      );
    }
    const { least, most = least, make } = definition;
    if (operands.length < least || operands.length > most)
      throw errorAt(
        place,
        `${shortName(name)} takes ${least}${most > least ? ' or more' : ''} arguments, not ${operands.length}`,
      );
    const constants = operands.map((operand) => (typeof operand === 'string' ? termFromKey(operand) : undefined));
    const check = <Result>(at: number, work: () => Result): Result => {
      try {
        return work();
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        const own = this.#placeOf(constants[at]?.text ?? '');
        throw errorAt(own.end > 0 && !constants[at]?.isLiteral ? own : place, error.message);
      }
    };
    return check(-1, () => make({ constants, moment: this.#moment, check }));
  }

  #count(message: string): void {
    const isRoom = message in this.tallies || Object.keys(this.tallies).length < MOST_TALLIES;
    const name = isRoom ? message : 'others';
    this.tallies[name] = (this.tallies[name] ?? 0) + 1;
  }
}

function shortName(name: string): string {
  return name.replace(RSPU, 'rspu:');
}
