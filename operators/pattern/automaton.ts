/** A pattern as the stages that a run goes through: the paper's automaton, with its conditions compiled. */
import type { Value } from '../../protocol/columns/columns.ts';
import { isCall } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import { equatable } from '../expressions/conditions.ts';
import { respelledValue } from '../expressions/spelling.ts';
import type { Carried } from './carried.ts';
import type { Moment } from './conditions.ts';
import { EventNames } from './event-names.ts';
import { PRESENT } from './marks.ts';
import { isOfElement, mentionsIn, type Mention } from './mentions.ts';
import type { Routing } from './routing.ts';
import type { RowLog } from './row-log.ts';
import { Run, totalsWith } from './run.ts';
import type { Component, PatternSyntax } from './syntax.ts';

/** What a row means to a run. It can be both: the run may take it, but cannot pass it by. */
export const FITS = 1;
export const BLOCKS = 2;

type OnOffer<T> = (log: RowLog, run: Run | undefined, row: number, marks: number) => T;

/** A reason why some rows must be absent while a run waits. */
export interface Barrier {
  readonly reason: string;
  readonly bits: number;
  /** If so, the test takes the finished match in place of the waiting run. */
  readonly needsMatch: boolean;
  readonly test: OnOffer<boolean>;
}

/** The two sides of an equality such as `a.payee = b.payer`. A row can fit only the runs that want what it offers. */
export interface Lookup {
  readonly wanted: (log: RowLog, run: Run) => unknown;
  readonly offered: (log: RowLog, row: number) => unknown;
}

/** What a run waits for: a component's first row, one more for its list, or the end of the window. */
export interface Stage {
  /** A row only ever moves a run to the same stage or a later one. */
  readonly index: number;
  /** Absent for the end of the window. */
  readonly component: Component | undefined;
  readonly extendsList: boolean;
  /** The rank of the latest row of a run that waits here. */
  readonly bound: number;
  /** Rows with none of these marks mean nothing here. */
  readonly interest: number;
  /** It leaves out the barriers that need the match. */
  readonly judge: OnOffer<number>;
  readonly barriers: readonly Barrier[];
  /** Only where a row that does not fit means nothing. */
  readonly lookup: Lookup | undefined;
  /** Whether the component may end with this run's latest row. */
  readonly closes: ((log: RowLog, run: Run) => boolean) | undefined;
  /** A row's values in the columns that the component totals. */
  totalled: ((log: RowLog, row: number) => number[]) | undefined;
  /** Where a run that takes a row here goes, to lengthen its list and to move on. */
  longer: Stage | undefined;
  onward: Stage | undefined;
}

export interface Follower {
  wait(stage: Stage, run: Run): void;
  complete(run: Run): void;
}

/** Gives a run a row that fits, and tells the follower of all that comes of it. */
export function follow(
  stage: Stage,
  run: Run | undefined,
  row: number,
  chance: number,
  log: RowLog,
  to: Follower,
): void {
  const { extendsList, totalled, longer, onward, closes } = stage;
  const { least, most } = stage.component as Component;
  const totals = totalled && totalsWith(extendsList ? run?.totals : undefined, totalled(log, row));
  const grown = new Run(row, run, extendsList, chance, totals);
  const mayClose = grown.count >= least && (!closes || closes(log, grown));
  if (longer && grown.count < most) to.wait(longer, mayClose ? grown.fork() : grown);
  if (mayClose && onward) to.wait(onward, grown);
  else if (mayClose) to.complete(grown);
}

export function stagesOf(syntax: PatternSyntax, { tests, checksAgreement }: Routing, carried: Carried): Stage[] {
  const { components, positives, strategy } = syntax;
  const program = new Program();
  const onOffer = <T>(body: string): OnOffer<T> => program.build('log, run, row, marks', body);
  const { zone } = carried.scope.reading;
  const agree = (a: Value, b: Value): boolean => a === b || respelledValue(a, zone) === respelledValue(b, zone);
  const agreement = (checksAgreement ? syntax.agreed : [])
    .map((column) => carried.key(column))
    .map((column) => program.call(agree, column('row').js, column('run.start').js));

  const namesAt = (bound: number, offeredTo?: Component) =>
    new EventNames(carried, components, program, bound, offeredTo);
  const testsOf = (subject: Component, moments: Moment[]) =>
    tests.filter((test) => test.subject === subject && moments.includes(test.moment)).map((test) => test.expression);
  const fit = (subject: Component, moments: Moment[], bound: number): string =>
    [
      `(marks & ${subject.bit}) !== 0`,
      ...(bound >= 0 ? agreement : []),
      ...testsOf(subject, moments).map((test) => namesAt(bound, subject).test(test)),
    ].join(' && ');

  /** What may not lie between the component of this rank and the next, whatever the strategy. */
  const forbiddenAfter = (bound: number) =>
    components.flatMap((each) => {
      const { name, bit: bits, rank, isNegated, isLongest, most } = each;
      if (rank !== bound || !(isNegated || isLongest)) return [];
      const needsMatch = testsOf(each, ['match']).length > 0;
      const js = isNegated
        ? fit(each, ['first', 'match'], needsMatch ? positives.length - 1 : bound)
        : `run.count < ${most} && ${fit(each, ['every', 'later'], bound)}`;
      return [{ reason: isNegated ? `~${name}` : `${name} LONGEST`, bits, needsMatch, js }];
    });

  /** From the first equality between the component's first row and the run, if there is one. */
  const lookupFor = (component: Component, bound: number): Lookup | undefined => {
    const { compiler } = namesAt(bound, component);
    for (const { operands } of testsOf(component, ['first', 'every']).filter((test) => isCall(test, '='))) {
      const sides = operands.map((side) => mentionsIn(side, components));
      const sideWhere = (test: (mention: Mention) => boolean): number =>
        sides.findIndex((side) => side.length > 0 && side.every(test));
      const ofRow = sideWhere((each) => each.component === component);
      const ofRun = sideWhere((each) => each.component !== component && !isOfElement(each));
      if (ofRow < 0 || ofRun < 0) continue;
      const codes = equatable(operands, compiler.alike(operands, 'text'), compiler);
      const wanted = program.build<Lookup['wanted']>('log, run', `return ${codes[ofRun].js};`);
      return { wanted, offered: program.build('log, row', `return ${codes[ofRow].js};`) };
    }
    return undefined;
  };

  const stages: Stage[] = [];
  const add = (component: Component | undefined, extendsList: boolean, bound: number): Stage => {
    const fits = component ? fit(component, ['every', extendsList ? 'later' : 'first'], bound) : 'false';
    const barriers = extendsList ? [] : forbiddenAfter(bound);
    const inTheWay = (bits: number, js: string): number =>
      barriers.push({ reason: strategy, bits, needsMatch: false, js });
    if (component && bound >= 0) {
      if (strategy === 'SKIP_TILL_NEXT_MATCH') inTheWay(component.bit, fits);
      if (strategy === 'PARTITION_CONTIGUITY') inTheWay(PRESENT, agreement.join(' && ') || 'true');
      if (strategy === 'STRICT_CONTIGUITY') inTheWay(PRESENT, 'true');
    }
    const prompt = barriers.filter(({ needsMatch }) => !needsMatch);
    const blocks = prompt.map(({ js }) => (js === fits ? 'fits' : `(${js})`)).join(' || ') || 'false';
    const closing = component ? testsOf(component, ['closing']).map((test) => namesAt(component.rank).test(test)) : [];
    const interest = prompt.reduce((all, { bits }) => all | bits, component?.bit ?? 0);
    const stage: Stage = {
      index: stages.length,
      component,
      extendsList,
      bound,
      interest,
      lookup: interest === component?.bit && !extendsList ? lookupFor(component, bound) : undefined,
      judge: onOffer(`const fits = ${fits}; return (fits ? ${FITS} : 0) | (${blocks} ? ${BLOCKS} : 0);`),
      barriers: barriers.map(({ js, ...barrier }) => ({ ...barrier, test: onOffer<boolean>(`return ${js};`) })),
      closes: closing.length > 0 ? program.build('log, run', `return ${closing.join(' && ')};`) : undefined,
      totalled: undefined,
      longer: undefined,
      onward: undefined,
    };
    for (const before of stages) if (!extendsList && before.component?.rank === bound) before.onward = stage;
    stages.push(stage);
    return stage;
  };
  for (const component of positives) {
    const entry = add(component, false, component.rank - 1);
    if (component.most === 1) continue;
    const longer = add(component, true, component.rank);
    entry.longer = longer.longer = longer;
  }
  if (syntax.waits) add(undefined, false, positives.length - 1);
  return stages;
}

/** To be called once everything that could ask for a total has been compiled. */
export function keepTotals(stages: readonly Stage[], { totalled }: Carried): void {
  for (const stage of stages) {
    const columns = stage.component && totalled.get(stage.component)?.map((column) => column('row').js);
    if (columns) stage.totalled = new Program().build('log, row', `return [${columns.join(', ')}];`);
  }
}
