/** A query after it is parsed, and after it is bound to its sources' columns. */
import type { Schema } from '../protocol/formats/schema.ts';
import type { Query } from '../protocol/language/sparql/algebra.ts';
import type { DrillRequest, Operator, Stage } from './operator.ts';
import { Projection } from './scan/projection.ts';
import type { Resources } from './scan/resources.ts';
import { Scope, type Settings } from './scan/scope.ts';

export interface Statement {
  readonly verb: string;
  /** Whatever in the query could be a column's name, in lower case. */
  readonly words: ReadonlySet<string>;
  /** The names of the sources that it reads besides its input. */
  readonly others: readonly string[];
  /** Set for RSP-QL*, whose input is RDF. */
  readonly sparql?: Query;
  /** The files that it was given, as they were read. */
  readonly resources?: Resources;
  plan(schema: Schema, settings: Settings, others?: readonly Schema[]): Plan;
}

export interface Scan {
  readonly scope: Scope;
  readonly projection: Projection;
}

/**
 * A graph of stages. Batches flow along channels, which are numbered: first one for each scan, then one for each stage.
 * The plan's own `scope` and `projection` are those of its first scan.
 */
export interface Plan extends Scan {
  /** One for each source. */
  readonly scans: readonly Scan[];
  /** Each comes after those that it reads, so the last is the operator. */
  readonly stages: readonly { readonly stage: Stage; readonly channels: readonly number[] }[];
  readonly operator: Operator;
  /** Whether the rows have to be sorted, for a stage or to find whole objects. */
  readonly needsOrder: boolean;
  /** What the user should hear when it starts. */
  readonly remarks: readonly string[];
}

export function planOf(scopes: readonly Scope[], operator: Operator): Plan {
  const nodes: (Scope | Stage)[] = [...scopes];
  const stages: Plan['stages'][number][] = [];
  const channelOf = (node: Scope | Stage): number => {
    if (node instanceof Scope || nodes.includes(node)) return nodes.indexOf(node);
    const channels = (node.inputs ?? [scopes[0]]).map(channelOf);
    stages.push({ stage: node, channels });
    return nodes.push(node) - 1;
  };
  channelOf(operator);
  const scans = scopes.map((scope) => ({ scope, projection: new Projection(scope) }));
  const needsOrder = nodes.length > 2 || !operator.takesAnyOrder || scopes[0].hasAlternatives;
  return { ...scans[0], scans, stages, operator, needsOrder, remarks: operator.remarks ?? [] };
}

/** A question for a copy of a query's state, other than the query's own. */
export type Question = DrillRequest;

export function withQuestion(plan: Plan, question: Question | undefined): Plan {
  const operator = question && plan.operator.drill?.(question);
  if (!operator) return plan;
  const stages = plan.stages.map((each) => (each.stage === plan.operator ? { ...each, stage: operator } : each));
  return { ...plan, operator, stages };
}
