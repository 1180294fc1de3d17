/** The Bayesian Interchange Format. */
import type { Document } from '../../protocol/documents.ts';
import { didYouMean, quoted } from '../../protocol/errors.ts';
import { Network, combinationsOf, faultIn, listOf, type Declaration } from './network.ts';

const TOKEN = /\/\/.*|\/\*[^]*?\*\/|"([^"]*)"|([{}()[\];|]|[^\s{}()[\];|,"]+)/g;
const MOST_PROBABILITIES = 2 ** 24;

type Variable = { -readonly [Field in keyof Declaration]: Declaration[Field] };

export function networkFromBif(document: Document): Network {
  const found = Array.from(document.text.matchAll(TOKEN), (match) => ({ text: match[1] ?? match[2], at: match.index }));
  const tokens = found.filter(({ text }) => text !== undefined);
  const variables: Variable[] = [];
  const indices = new Map<string, number>();
  let taken = 0;
  const offset = (): number => tokens[taken - 1].at;
  const next = (): string => (taken < tokens.length ? tokens[taken++].text : fail('the file ends too soon'));

  function fail(problem: string): never {
    throw faultIn(document, offset(), problem);
  }

  function expect(...choices: string[]): string {
    const text = next();
    return choices.includes(text) ? text : fail(`expected ${choices.join(' or ')}, not ${quoted(text)}`);
  }

  function upTo(end: string): string[] {
    const texts = [];
    for (let text; (text = next()) !== end;) texts.push(text);
    return texts;
  }

  function numbers(count: number): number[] {
    const texts = upTo(';');
    const bad = texts.find((text) => Number.isNaN(+text));
    if (bad !== undefined) fail(`${quoted(bad)} is not a probability`);
    if (texts.length !== count) fail(`expected ${count} probabilities, not ${texts.length}`);
    return texts.map(Number);
  }

  function indexOf(name: string): number {
    const hint = (): string => didYouMean(name, [...indices.keys()]);
    return indices.get(name) ?? fail(`there is no variable ${name}. ${hint()}Declare it before its tables`);
  }

  function readVariable(): void {
    const name = next();
    const variable: Variable = { name, states: [], parents: [], table: new Float64Array(0), offset: offset() };
    indices.set(name, variables.push(variable) - 1);
    expect('{');
    for (let keyword; (keyword = expect('type', 'property', '}')) !== '}'; upTo(';')) {
      if (keyword === 'property') continue;
      expect('discrete');
      const [, count] = upTo('{');
      variable.states = upTo('}');
      if (variable.states.length !== +count) fail(`${name} lists ${variable.states.length} states, not ${count}`);
    }
  }

  function readRowLabels(parents: readonly Variable[]): number {
    const labels = upTo(')');
    if (labels.length !== parents.length) fail(`expected ${parents.length} labels, not ${labels.length}`);
    return parents.reduce((row, { name, states }, at) => {
      if (!states.includes(labels[at])) fail(`${name} has no state ${quoted(labels[at])}, only ${listOf(states)}`);
      return row * states.length + states.indexOf(labels[at]);
    }, 0);
  }

  function readTable(): void {
    expect('(');
    const names = upTo(')').filter((name) => name !== '|');
    const nodes = names.map(indexOf);
    const [variable = fail('this table names no node'), ...parents] = nodes.map((node) => variables[node]);
    if (variable.table.length > 0) fail(`${variable.name} has a second table`);
    const [width, height] = [variable.states.length, combinationsOf(parents)];
    if (width * height > MOST_PROBABILITIES) fail(`the table of ${variable.name} is too large, with ${height} rows`);
    const table = new Float64Array(width * height).fill(NaN);
    Object.assign(variable, { parents: nodes.slice(1), table, offset: offset() });

    let fallback: number[] | undefined;
    expect('{');
    for (let keyword; (keyword = expect('(', 'table', 'default', 'property', '}')) !== '}';) {
      if (keyword === 'property') upTo(';');
      else if (keyword === 'default') fallback = numbers(width);
      else if (keyword === '(') {
        const start = width * readRowLabels(parents);
        if (!Number.isNaN(table[start])) fail(`${variable.name} has this row twice`);
        table.set(numbers(width), start);
      }
      // In a whole table, the node's own state changes slowest.
      else numbers(table.length).forEach((p, at) => (table[(at % height) * width + Math.floor(at / height)] = p));
    }
    for (let row = 0; row < height; row++) {
      if (!Number.isNaN(table[row * width])) continue;
      table.set(fallback ?? fail(`${variable.name} has no row for (${labelsOf(row, parents)})`), row * width);
    }
  }

  while (taken < tokens.length) {
    const keyword = expect('network', 'variable', 'probability');
    if (keyword === 'network') upTo('}');
    else if (keyword === 'variable') readVariable();
    else readTable();
  }
  return new Network(document, variables);
}

function labelsOf(row: number, parents: readonly Variable[]): string {
  const stride = (at: number): number => combinationsOf(parents.slice(at + 1));
  return parents.map(({ states }, at) => states[Math.floor(row / stride(at)) % states.length]).join(', ');
}
