/** A pattern, compiled for its input: all that the splitter and the owners' states share. */
import { joined, nameOf, walk, type Expression, type Reference } from '../../protocol/language/tree.ts';
import type { Scope } from '../scan/scope.ts';
import { keepTotals, stagesOf } from './automaton.ts';
import { Carried } from './carried.ts';
import { overInput } from './conditions.ts';
import { factorsOf } from './factors.ts';
import { fieldsOf } from './fields.ts';
import { compileHaving } from './having.ts';
import { markerOf } from './marker.ts';
import { MatchNames } from './match-names.ts';
import { unknownEvent } from './mentions.ts';
import { routingOf } from './routing.ts';
import type { PatternSyntax } from './syntax.ts';
import { Window } from './window.ts';

export type Design = ReturnType<typeof designOf>;

export function designOf(syntax: PatternSyntax, scope: Scope) {
  const timeline = scope.requireTimeline();
  const isOneRow = syntax.components.length === 1 && !syntax.components[0].isList;
  const window = new Window(timeline, syntax.within ? timeline.lengthOf(syntax.within) : isOneRow ? 0 : Infinity);
  const routing = routingOf(syntax, scope);
  if (routing.filters.length > 0) filter(joined('AND', routing.filters), syntax, scope);
  const marker = markerOf(syntax, routing.tests, scope);
  const carried = new Carried(scope);
  const stages = stagesOf(syntax, routing, carried);
  const names = new MatchNames(syntax, carried);
  const having = compileHaving(syntax.having, names);
  const fields = fieldsOf(syntax, names, (match, log) => factorsOf(match, stages, log, window));
  keepTotals(stages, carried);
  return { syntax, window, routing, marker, carried, stages, having, fields };
}

/** A name with a dot is a nested column, unless only what follows the dot is one: then an event's name is misspelled. */
function filter(condition: Expression, { components }: PatternSyntax, scope: Scope): void {
  const isColumn = (reference: Reference): boolean => scope.columns.matches(nameOf(reference)).length > 0;
  for (const name of walk(condition)) {
    if (name.kind === 'reference' && name.path.length > 1 && !isColumn(name) && isColumn(overInput(name) as Reference))
      throw unknownEvent(name, components);
  }
  scope.where(condition);
}
