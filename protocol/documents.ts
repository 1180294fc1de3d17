/** A file that a query needs whole, such as a network. The coordinator reads it, since operators do no I/O. */
export type Document = {
  /** As messages name it. */
  readonly name: string;
  readonly text: string;
};

/** "name, line 3", for the character at `offset`. */
export function placeIn({ name, text }: Document, offset: number): string {
  return `${name}, line ${text.slice(0, offset).split('\n').length}`;
}

/** Static RDF. With `graph`, the triples of its default graph go to the named graph of that IRI. */
export type DataDocument = Document & { readonly graph?: string | undefined };
