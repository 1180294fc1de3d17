import { isCall } from '../../protocol/language/tree.ts';
import { equatable } from '../expressions/conditions.ts';
import type { Condition } from './conditions.ts';
import type { EventNames } from './event-names.ts';
import { isOfElement, mentionsIn } from './mentions.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { Component } from './syntax.ts';

/** The two sides of an equality such as `a.payee = b.payer`. A row can fit only the runs that want what it offers. */
export interface Lookup {
  readonly wanted: (log: RowLog, run: Run) => unknown;
  readonly offered: (log: RowLog, row: number) => unknown;
}

/** From the first such equality on a component's first row, if it has one. `names` has that row on offer. */
export function lookupFor(
  component: Component,
  tests: readonly Condition[],
  components: readonly Component[],
  { compiler }: EventNames,
): Lookup | undefined {
  for (const { expression, subject, moment } of tests) {
    if (subject !== component || (moment !== 'first' && moment !== 'every') || !isCall(expression, '=')) continue;
    const sides = expression.operands.map((side) => mentionsIn(side, components));
    const ofRow = sides.findIndex((side) => side.length > 0 && side.every((each) => each.component === component));
    const ofRun = sides.findIndex(
      (side) => side.length > 0 && side.every((each) => each.component !== component && !isOfElement(each)),
    );
    if (ofRow < 0 || ofRun < 0) continue;
    const codes = equatable(expression.operands, compiler.alike(expression.operands, 'text'), compiler);
    return {
      wanted: compiler.program.build('log, run', `return ${codes[ofRun].js};`),
      offered: compiler.program.build('log, row', `return ${codes[ofRow].js};`),
    };
  }
  return undefined;
}
