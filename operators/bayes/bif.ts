/** The Bayesian Interchange Format. */
import type { Document } from '../../protocol/documents.ts';
import { didYouMean, quoted } from '../../protocol/errors.ts';
import { Network, faultIn, listOf, type Declaration } from './network.ts';

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|"([^"]*)"|([{}()[\];|]|[^\s{}()[\];|,"]+)/g;
const MOST_PROBABILITIES = 2 ** 24;

type Variable = { -readonly [Field in keyof Declaration]: Declaration[Field] };

export function networkFromBif(document: Document): Network {
  return new Network(document, new BifReader(document).read());
}

class BifReader {
  readonly #document: Document;
  readonly #tokens: { text: string; offset: number }[] = [];
  readonly #variables: Variable[] = [];
  readonly #indices = new Map<string, number>();
  #at = 0;

  constructor(document: Document) {
    this.#document = document;
    for (const { 1: inQuotes, 2: bare, index } of document.text.matchAll(TOKEN)) {
      if ((inQuotes ?? bare) !== undefined) this.#tokens.push({ text: inQuotes ?? bare, offset: index });
    }
  }

  read(): Declaration[] {
    while (this.#at < this.#tokens.length) {
      const keyword = this.#expect('network', 'variable', 'probability');
      if (keyword === 'network') this.#upTo('}');
      else if (keyword === 'variable') this.#variable();
      else this.#probability();
    }
    return this.#variables;
  }

  #variable(): void {
    const name = this.#next();
    const variable: Variable = { name, states: [], parents: [], table: new Float64Array(0), offset: this.#offset };
    this.#indices.set(name, this.#variables.push(variable) - 1);
    this.#expect('{');
    for (let keyword; (keyword = this.#expect('type', 'property', '}')) !== '}'; this.#upTo(';')) {
      if (keyword === 'property') continue;
      this.#expect('discrete');
      const [, count] = this.#upTo('{');
      variable.states = this.#upTo('}');
      if (variable.states.length !== +count) this.#fail(`${name} lists ${variable.states.length} states, not ${count}`);
    }
  }

  #probability(): void {
    this.#expect('(');
    const names = this.#upTo(')').filter((name) => name !== '|');
    const [child = this.#fail('this table names no node'), ...parents] = names.map((name) => this.#indexOf(name));
    const variable = this.#variables[child];
    if (variable.table.length > 0) this.#fail(`${variable.name} has a second table`);
    const width = variable.states.length;
    const height = parents.reduce((product, parent) => product * this.#variables[parent].states.length, 1);
    if (width * height > MOST_PROBABILITIES)
      this.#fail(`the table of ${variable.name} is too large, with ${height} rows`);
    const table = new Float64Array(width * height).fill(NaN);
    Object.assign(variable, { parents, table, offset: this.#offset });

    let fallback: number[] | undefined;
    this.#expect('{');
    for (let keyword; (keyword = this.#expect('(', 'table', 'default', 'property', '}')) !== '}';) {
      if (keyword === 'property') this.#upTo(';');
      else if (keyword === 'default') fallback = this.#numbers(width);
      else if (keyword === '(') {
        const start = width * this.#rowLabelled(parents);
        if (!Number.isNaN(table[start])) this.#fail(`${variable.name} has this row twice`);
        table.set(this.#numbers(width), start);
      }
      // In a whole table, the node's own state changes slowest.
      else this.#numbers(table.length).forEach((p, at) => (table[(at % height) * width + Math.floor(at / height)] = p));
    }
    for (let row = 0; row < height; row++) {
      if (!Number.isNaN(table[row * width])) continue;
      table.set(
        fallback ?? this.#fail(`${variable.name} has no row for (${this.#labelOf(row, parents)})`),
        row * width,
      );
    }
  }

  #rowLabelled(parents: readonly number[]): number {
    const labels = this.#upTo(')');
    if (labels.length !== parents.length) this.#fail(`expected ${parents.length} labels, not ${labels.length}`);
    return parents.reduce((row, parent, at) => {
      const { name, states } = this.#variables[parent];
      if (!states.includes(labels[at]))
        this.#fail(`${name} has no state ${quoted(labels[at])}, only ${listOf(states)}`);
      return row * states.length + states.indexOf(labels[at]);
    }, 0);
  }

  #labelOf(row: number, parents: readonly number[]): string {
    let rest = row;
    const labels = parents.toReversed().map((parent) => {
      const { states } = this.#variables[parent];
      const state = states[rest % states.length];
      rest = Math.floor(rest / states.length);
      return state;
    });
    return labels.toReversed().join(', ');
  }

  #numbers(count: number): number[] {
    const texts = this.#upTo(';');
    const bad = texts.find((text) => Number.isNaN(+text));
    if (bad !== undefined) this.#fail(`${quoted(bad)} is not a probability`);
    if (texts.length !== count) this.#fail(`expected ${count} probabilities, not ${texts.length}`);
    return texts.map(Number);
  }

  #indexOf(name: string): number {
    const hint = (): string => didYouMean(name, [...this.#indices.keys()]);
    return this.#indices.get(name) ?? this.#fail(`there is no variable ${name}. ${hint()}Declare it before its tables`);
  }

  #upTo(end: string): string[] {
    const texts = [];
    for (let text; (text = this.#next()) !== end;) texts.push(text);
    return texts;
  }

  #expect(...choices: string[]): string {
    const text = this.#next();
    return choices.includes(text) ? text : this.#fail(`expected ${choices.join(' or ')}, not ${quoted(text)}`);
  }

  #next(): string {
    return this.#at < this.#tokens.length ? this.#tokens[this.#at++].text : this.#fail('the file ends too soon');
  }

  get #offset(): number {
    return this.#tokens[this.#at - 1].offset;
  }

  #fail(problem: string): never {
    throw faultIn(this.#document, this.#offset, problem);
  }
}
