/** From the text of an RSP-QL* query to its algebra. Traqula parses the SPARQL. */
import { Parser } from '@traqula/parser-sparql-1-2';
import type { SparqlQuery } from '@traqula/rules-sparql-1-2';
import { errorAt, errorFrom } from '../../errors.ts';
import { Prologue } from '../../terms/iris.ts';
import { inPaperSpelling } from '../../terms/vocabulary.ts';
import { lengthOf } from '../../time/durations.ts';
import { placeOf, type Query, type Window } from './algebra.ts';
import { Clauses, type Token } from './clauses.ts';
import { Translation } from './translation.ts';

/** What Chevrotain, which Traqula is built on, says of a token that does not fit. */
interface Mismatch {
  readonly message: string;
  readonly token: { readonly startOffset: number };
}

let parser: Parser | undefined;

function syntaxTree(clauses: Clauses): SparqlQuery {
  const errorHandler = ([mismatch]: Mismatch[]): never => {
    throw Object.assign(new Error(mismatch.message), { offset: mismatch.token.startOffset });
  };
  parser ??= new Parser({ errorHandler } as ConstructorParameters<typeof Parser>[0]);
  try {
    return parser.parse(clauses.sparql);
  } catch (thrown) {
    const { message, offset } = errorFrom(thrown) as Error & { offset?: number };
    const at = offset ?? /^unexpected character.* at offset: (\d+)/s.exec(message)?.[1];
    if (at === undefined) throw ruleBroken(message, clauses);
    const place = clauses.placeAt(Number.isNaN(+at) ? Infinity : +at);
    const found = place.source.slice(place.start, place.end);
    const expected = /^Expecting token of type --> (.*?) <--|^Expecting --> (.*?) <--/.exec(message)?.slice(1).join('');
    const problem = found ? `${found} cannot stand here` : 'The query ends too soon';
    throw errorAt(place, problem, expected && `Expected ${expected}.`);
  }
}

/** Traqula does not say where a rule beyond the grammar is broken, but its message may name the culprit. */
function ruleBroken(message: string, { tokens }: Clauses): Error {
  const prefix = /^Unknown prefix: (.*)/.exec(message)?.[1];
  const variable = /\?\w+/.exec(message)?.[0];
  const culprit =
    tokens.findLast(({ text }) => text === variable) ??
    tokens.find(({ text }) =>
      prefix === undefined ? /^(select|construct|ask)$/i.test(text) : text.startsWith(`${prefix}:`),
    );
  const problem = message.includes('call stack') ? 'The query is nested too deeply' : message;
  const fix = prefix === undefined ? undefined : `Declare it: PREFIX ${prefix}: <…>`;
  return errorAt((culprit ?? tokens[0]).place, problem, fix);
}

export function parseSparql(source: string): Query {
  const clauses = new Clauses(source);
  const tree = syntaxTree(clauses);
  if (tree.type !== 'query' || tree.subType === 'describe')
    throw errorAt(clauses.placeAt(Infinity), 'Expected a SELECT, CONSTRUCT or ASK query', 'Updates are not supported.');

  const prologue = new Prologue();
  for (const line of tree.context) {
    if (line.subType !== 'version')
      prologue.declare(line.subType === 'prefix' ? line.key : undefined, line.value.value);
  }
  const iriOf = ({ text }: Token): string => inPaperSpelling(prologue.expand(text));
  const wordOf = (token: Token): string => (/[<:]/.test(token.text) ? iriOf(token) : token.text.toLowerCase());
  const places = Object.fromEntries(
    clauses.tokens.toReversed().map((token) => [wordOf(token), [token.place.start, token.place.end] as const]),
  );
  const { output } = clauses;
  for (const { text, place } of [output ?? [], ...clauses.windows.map(({ name, stream }) => [name, stream])].flat()) {
    if (!text.startsWith('<') && !prologue.prefixes.has(text.split(':')[0]))
      throw errorAt(place, `Unknown prefix: ${text.split(':')[0]}`, 'Declare it with PREFIX.');
  }

  const streams = [...new Set(clauses.windows.map(({ stream }) => iriOf(stream)))];
  const windows = clauses.windows.map(({ name, stream, range, step }, at): Window => {
    if (clauses.windows.findIndex((other) => iriOf(other.name) === iriOf(name)) < at)
      throw errorAt(name.place, 'Two windows have this name');
    return { name: iriOf(name), stream: streams.indexOf(iriOf(stream)), range, step: step ?? clauses.every ?? range };
  });
  if (windows.length === 0 && output)
    throw errorAt(output.place, 'A registered query needs a window', 'Add FROM NAMED WINDOW, or leave REGISTER out.');

  const translation = new Translation(prologue, windows, (word) => placeOf({ places }, source, word));
  return {
    ...translation.query(tree),
    names: translation.names,
    from: tree.datasets.clauses.map(({ clauseType, value }) => ({
      iri: translation.iri(value),
      isNamed: clauseType === 'named',
    })),
    streams,
    windows,
    every: clauses.every ?? windows.map(({ step }) => step).toSorted((a, b) => lengthOf(a) - lengthOf(b))[0],
    reports: clauses.reports,
    output: output && iriOf(output),
    base: prologue.base,
    prefixes: Object.fromEntries(prologue.prefixes),
    places,
  };
}
