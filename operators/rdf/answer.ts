/** A term in an answer: a number or a boolean as JSON's, and any other as its text. */
export type Binding = string | number | boolean;

/** A query without a window gives answers without a time. */
interface Timed {
  readonly time?: string;
}

/** One solution. A variable that it does not bind is left out. */
export interface SelectAnswer extends Timed {
  readonly bindings: Readonly<Record<string, Binding>>;
}

export interface AskAnswer extends Timed {
  readonly boolean: boolean;
}

/** One element of the output stream, with its date. For a query without a window, N-Triples. */
export interface ConstructAnswer extends Timed {
  readonly trig: string;
}
