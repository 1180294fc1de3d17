/** The functions that take terms apart and put them together. */
import { randomUUID } from 'node:crypto';
import { resolveIri } from '../../../protocol/terms/iris.ts';
import { RDF, inPaperSpelling } from '../../../protocol/terms/vocabulary.ts';
import { Kind, blankOf, booleanOf, iriOf, literalOf, stringOf, tripleOf, type Term } from '../term.ts';
import { binary, plain, unary, type Definition, type Library, type Moment } from './definition.ts';

const test = (holds: (term: Term) => boolean): Definition => unary((term) => booleanOf(holds(term)));
const ofLiteral = (apply: (term: Term) => Term): Definition =>
  unary((term) => (term.isLiteral ? apply(term) : undefined));
const part = (at: number): Definition => unary((term) => (term.kind === Kind.TRIPLE ? term.parts[at] : undefined));

export function isTriple([subject, predicate]: readonly Term[]): boolean {
  return subject.kind <= Kind.IRI && predicate.kind === Kind.IRI;
}

function tagged(terms: readonly Term[]): Term | undefined {
  const [text, language, direction] = terms.map((term) => term.text);
  if (terms.some(({ kind }) => kind !== Kind.STRING) || !/^[a-z]+(-[a-z\d]+)*$/i.test(language)) return undefined;
  if (direction === undefined) return stringOf(text, language);
  return direction === 'ltr' || direction === 'rtl' ? stringOf(text, `${language}--${direction}`) : undefined;
}

/** With a string, it is the same node throughout one solution. */
function blankNode([name]: readonly Term[], moment: Moment): Term | undefined {
  if (!name) return blankOf(moment.freshLabel());
  if (name.kind !== Kind.STRING) return undefined;
  return blankOf(`t${moment.time.toString(36)}_${moment.row}_${Buffer.from(name.text).toString('hex')}`);
}

export function termFunctions(base: string | undefined): Library {
  const iri = unary((term) => {
    if (term.kind !== Kind.STRING) return term.kind === Kind.IRI ? term : undefined;
    return /^_:|[\s<>"{}|^`\\]/.test(term.text) ? undefined : iriOf(inPaperSpelling(resolveIri(term.text, base)));
  });
  return {
    iri,
    uri: iri,
    isiri: test(({ kind }) => kind === Kind.IRI),
    isuri: test(({ kind }) => kind === Kind.IRI),
    isblank: test(({ kind }) => kind === Kind.BLANK),
    istriple: test(({ kind }) => kind === Kind.TRIPLE),
    isliteral: test(({ isLiteral }) => isLiteral),
    isnumeric: test(({ isNumber }) => isNumber),
    haslang: test(({ tag }) => tag !== ''),
    haslangdir: test(({ tag }) => tag.includes('--')),
    str: unary((term) => (term.isLiteral || term.kind === Kind.IRI ? stringOf(term.text) : undefined)),
    lang: ofLiteral(({ tag }) => stringOf(tag.split('--')[0])),
    langdir: ofLiteral(({ tag }) => stringOf(tag.split('--')[1] ?? '')),
    datatype: ofLiteral(({ datatype }) => iriOf(datatype)),
    strdt: binary((term, type) =>
      term.kind === Kind.STRING && type.kind === Kind.IRI && type.text !== `${RDF}langString`
        ? literalOf(term.text, type.text)
        : undefined,
    ),
    strlang: plain(2, tagged),
    strlangdir: plain(3, tagged),
    bnode: plain(0, blankNode, 1),
    uuid: plain(0, () => iriOf(`urn:uuid:${randomUUID()}`)),
    struuid: plain(0, () => stringOf(randomUUID())),
    triple: plain(3, (terms) => (isTriple(terms) ? tripleOf([...terms]) : undefined)),
    subject: part(0),
    predicate: part(1),
    object: part(2),
  };
}
