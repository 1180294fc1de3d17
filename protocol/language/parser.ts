import { longDigits } from '../columns/digits.ts';
import { errorAt, nearest, type Place } from '../errors.ts';
import { UNITS, durationFromText, unitFromName, type Duration } from '../time/durations.ts';
import { Cursor } from './cursor.ts';
import { nameOf, textOf, type Call, type Expression, type Named, type Placed, type Step } from './tree.ts';

const MAX_NESTING = 200;

/** How tightly each infix operator binds. */
const [OR, AND, NOT, COMPARISON, NOISE, JOIN, SUM, PRODUCT, SIGN, POWER] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
const bindingAs = (binding: number, names: string) => names.split(' ').map((name) => [name, binding] as const);
const INFIX = new Map([
  ...Object.entries({ OR, AND, '±': NOISE, '||': JOIN, '^': POWER }),
  ...bindingAs(COMPARISON, '= <> < <= > >= IS IN BETWEEN LIKE ILIKE'),
  ...bindingAs(SUM, '+ -'),
  ...bindingAs(PRODUCT, '* / %'),
]);
const SYNONYMS: Partial<Record<string, string>> = { '+/-': '±', '!=': '<>', '==': '=' };
/** The functions that EXTRACT has under another name. */
const EXTRACTED: Partial<Record<string, string>> = { DOW: 'DAYOFWEEK', DOY: 'DAYOFYEAR' };
const CONSTANTS: Partial<Record<string, boolean | null>> = { NULL: null, TRUE: true, FALSE: false };
/** Words that are taken for a missing operand, not for a column. */
const RESERVED = new Set('AND OR BY PER WHERE WITHIN HAVING EMIT RETURN USING AS WHEN THEN ELSE'.split(' '));

/** Parses expressions and durations. Each verb builds its own clauses from these. */
export class Parser extends Cursor {
  #depth = 0;

  expression(loosest = OR): Expression {
    const outer = this.#depth;
    const first = this.peek().place;
    this.#deepen();
    let left = this.#operand();
    while (this.accept('::')) left = this.#call('CAST', [left, ...this.#type()], first);
    for (;;) {
      const isNegated = this.sees('NOT');
      const spelled = this.keyword(+isNegated);
      const name = SYNONYMS[spelled] ?? spelled;
      const binding = INFIX.get(name) ?? 0;
      if (binding < loosest || (isNegated && !/^[A-Z]/.test(name))) break;
      this.#deepen();
      this.accept('NOT');
      this.next();
      left = this.#infix(name, binding, left, first);
      if (isNegated) left = this.#call('NOT', [left], first);
    }
    this.#depth = outer;
    return left;
  }

  /** An expression up to the next AND or OR. */
  conjunct(): Expression {
    return this.expression(NOT);
  }

  /** `expression [AS name]` */
  named(): Named {
    const expression = this.expression();
    const own =
      expression.kind === 'reference' && expression.path.length === 1 ? nameOf(expression) : textOf(expression);
    return { expression, name: this.accept('AS') ? this.name() : own };
  }

  /** A positive number, with or without a unit. */
  duration(): Placed<Duration> {
    this.accept('INTERVAL');
    const first = this.peek().place;
    const amount = this.number('a duration, such as 10 or 5 minutes');
    const { kind, text, place } = this.peek();
    const unit = kind === 'word' ? unitFromName(text) : undefined;
    const guess = kind === 'word' && !RESERVED.has(this.keyword()) && nearest(text, Object.keys(UNITS));
    if (unit) this.next();
    else if (guess) throw errorAt(place, `Unknown unit ${text}`, `Did you mean ${guess}?`);
    if (!(amount > 0 && amount < Infinity)) throw errorAt(first, 'A duration must be above 0');
    return { amount, unit, place: this.since(first) };
  }

  #deepen(): void {
    if (++this.#depth <= MAX_NESTING) return;
    const { place } = this.peek();
    throw errorAt(place, `The expression is more than ${MAX_NESTING} deep`, 'For many choices, use IN (…).');
  }

  #call(name: string, operands: Expression[], first: Place): Call {
    return { kind: 'call', name, operands, place: this.since(first) };
  }

  #infix(name: string, binding: number, left: Expression, first: Place): Expression {
    if (name === 'IN')
      return this.#call(name, [left, ...this.parenthesized(() => this.list(() => this.expression()))], first);
    if (name === 'IS') {
      const isNegated = this.accept('NOT');
      this.expect('NULL');
      const test = this.#call('IS NULL', [left], first);
      return isNegated ? this.#call('NOT', [test], first) : test;
    }
    const right = this.expression(binding === POWER ? SIGN : binding + 1);
    if (name === 'BETWEEN') this.expect('AND');
    const hasThird = name === 'BETWEEN' || (name.endsWith('LIKE') && this.accept('ESCAPE'));
    return this.#call(name, hasThird ? [left, right, this.expression(binding + 1)] : [left, right], first);
  }

  #operand(): Expression {
    const { kind, text, place } = this.peek();
    const keyword = this.keyword();
    if (this.sees('(')) return { ...this.parenthesized(() => this.expression()), place: this.since(place) };
    if (this.accept('NOT')) return this.#call('NOT', [this.expression(NOT)], place);
    if (this.accept('+')) return this.expression(SIGN);
    if (this.accept('-')) return this.#negated(this.expression(SIGN), place);
    if (this.accept('CASE')) return this.#case(place);
    if (this.accept('CAST', '(') || this.accept('TRY_CAST', '(')) return this.#cast(keyword, place);
    if (this.accept('EXTRACT', '(')) return this.#extract(place);
    if (this.peek(1).kind === 'text' && /^(DATE|TIMESTAMP(TZ)?|INTERVAL)$/.test(keyword)) return this.#typedText();
    if (this.peek(1).kind === 'number' && this.accept('INTERVAL')) return this.#quantity();
    if (kind === 'number') return this.#quantity();
    if (kind === 'text') return { kind: 'literal', value: this.next().text, place };
    if (this.accept('*')) return { kind: 'star', place };
    const constant = CONSTANTS[keyword];
    if (constant !== undefined) return { kind: 'literal', value: constant, place: this.next().place };
    if ((kind !== 'word' && kind !== 'name') || RESERVED.has(keyword)) {
      const fix = kind === 'word' ? `Something is missing before it. A column of that name is written "${text}".` : '';
      throw this.expected('an expression', fix || 'Put a column, a number or a function here.');
    }
    if (kind === 'word' && this.keyword(1) === '(') {
      this.next();
      const operands = this.parenthesized(() => (this.sees(')') ? [] : this.list(() => this.expression())));
      return this.#call(keyword, operands, place);
    }
    const path = [this.#step()];
    while (this.accept('.')) path.push(this.#step());
    return { kind: 'reference', path, place: this.since(place) };
  }

  #negated(operand: Expression, first: Place): Expression {
    if (operand.kind !== 'literal' || typeof operand.value !== 'number') return this.#call('NEGATE', [operand], first);
    const digits = operand.digits && `-${operand.digits}`.replace('--', '');
    return { kind: 'literal', value: 0 - operand.value, digits, place: this.since(first) };
  }

  #quantity(): Expression {
    const { place, text } = this.peek();
    const amount = this.number();
    const unit = this.peek().kind === 'word' ? unitFromName(this.peek().text) : undefined;
    if (!unit) return { kind: 'literal', value: amount, digits: longDigits(text), place };
    this.next();
    return { kind: 'duration', amount, unit, place: this.since(place) };
  }

  #step(): Step {
    const name = this.name();
    if (!this.accept('[')) return { name };
    if (this.accept(']')) return { name, subscript: { kind: 'all' } };
    const subscript = { kind: this.accept('..') ? 'upTo' : 'at', index: this.expression() } as const;
    this.expect(']');
    return { name, subscript };
  }

  #cast(name: string, first: Place): Expression {
    const operand = this.expression();
    this.expect('AS');
    const type = this.#type();
    this.expect(')');
    return this.#call(name, [operand, ...type], first);
  }

  /** A type's name, and its precision and scale if it has them. */
  #type(): Expression[] {
    this.#deepen();
    const { place } = this.peek();
    const value = this.name('a type, such as DOUBLE').toUpperCase();
    if (!this.accept('PRECISION') && !this.accept('WITH', 'TIME', 'ZONE')) this.accept('WITHOUT', 'TIME', 'ZONE');
    const sizes = this.sees('(') ? this.parenthesized(() => this.list(() => this.#quantity())) : [];
    return [{ kind: 'literal', value, place }, ...sizes];
  }

  /** `DATE '2024-03-31'`, `INTERVAL '2 days'` or `INTERVAL '2' DAY`. */
  #typedText(): Expression {
    const first = this.peek().place;
    const [type] = this.#type();
    const { text, place } = this.next();
    if (textOf(type).toUpperCase() !== 'INTERVAL')
      return this.#call('CAST', [{ kind: 'literal', value: text, place }, type], first);
    const hasUnitAfter = this.peek().kind === 'word' && unitFromName(this.peek().text) !== undefined;
    const value = hasUnitAfter ? `${text} ${this.next().text}` : text;
    const duration = durationFromText(value);
    if (duration?.unit) return { kind: 'duration', ...duration, place: this.since(first) };
    return this.#call('CAST', [{ kind: 'literal', value, place }, type], first);
  }

  #extract(first: Place): Expression {
    const part = this.name('a part of a date, such as YEAR').toUpperCase();
    this.expect('FROM');
    const date = this.expression();
    this.expect(')');
    return this.#call(EXTRACTED[part] ?? part, [date], first);
  }

  #case(first: Place): Expression {
    const subject = this.sees('WHEN') ? undefined : this.expression();
    const operands: Expression[] = [];
    do {
      this.expect('WHEN');
      const test = this.expression();
      operands.push(subject ? this.#call('=', [subject, test], test.place) : test);
      this.expect('THEN');
      operands.push(this.expression());
    } while (this.sees('WHEN'));
    operands.push(this.accept('ELSE') ? this.expression() : { kind: 'literal', value: null, place: first });
    this.expect('END');
    return this.#call('CASE', operands, first);
  }
}
