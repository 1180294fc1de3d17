/** A query after it is parsed, and after it is bound to its input's columns. */
import type { Schema } from '../protocol/formats/schema.ts';
import type { Query } from '../protocol/language/sparql/algebra.ts';
import type { Operator } from './operator.ts';
import type { Projection } from './scan/projection.ts';
import type { Resources } from './scan/resources.ts';
import type { Scope, Settings } from './scan/scope.ts';

export interface Statement {
  readonly verb: string;
  /** Whatever in the query could be a column's name, in lower case. */
  readonly words: ReadonlySet<string>;
  /** Set for RSP-QL*, whose input is RDF. */
  readonly sparql?: Query;
  /** The files that it was given, as they were read. */
  readonly resources?: Resources;
  plan(schema: Schema, settings: Settings): Plan;
}

export interface Plan {
  readonly scope: Scope;
  readonly projection: Projection;
  readonly operator: Operator;
  /** Whether the front stage has to sort the rows, for the operator or to find whole objects. */
  readonly needsOrder: boolean;
}
