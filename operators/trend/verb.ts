/**
 * TREND: a least-squares line for each cell of a cube, with its spread over the possible worlds.
 * After Gao, Xie, Zou and Pedersen, "Multi-dimensional Probabilistic Regression over Imprecise Data Streams" (WWW 2022).
 */
import { allocateZeros } from '../../protocol/columns/arena.ts';
import type { Coded } from '../../protocol/columns/columns.ts';
import { plural } from '../../protocol/errors.ts';
import { textOf, type Expression } from '../../protocol/language/tree.ts';
import { lengthOf } from '../../protocol/time/durations.ts';
import type { Operator, Verb } from '../operator.ts';
import { probabilitiesOf, type Batch } from '../scan/batch.ts';
import type { Measure, Scope } from '../scan/scope.ts';
import { noiseVariance } from '../shared/probability/noise.ts';
import type { AlertRule } from './alerts.ts';
import type { TrendAnswer } from './answer.ts';
import type { TrendChunk } from './chunk.ts';
import { drillOf } from './drill.ts';
import type { Rows } from './kept.ts';
import type { TrendPart } from './part.ts';
import { selectionOf, type Selection } from './selection.ts';
import { seriesOf, type Series } from './series.ts';
import { TrendState, type Design, type TrendSnapshot } from './state.ts';
import { parseTrend, type TrendSyntax } from './syntax.ts';
import { upgraded } from './upgrade.ts';

export const TREND: Verb<TrendAnswer> = {
  parse(parser) {
    const syntax = parseTrend(parser);
    return (scope) => trendOperator(syntax, scope);
  },
};

function trendOperator(syntax: TrendSyntax, scope: Scope): Operator<TrendPart> {
  const { grouping, every } = syntax;
  const measure = scope.measure(syntax.measure);
  const keys = grouping.dimensions.map(({ expression }) => scope.key(expression));
  scope.where(syntax.where);

  const series = seriesOf(syntax, scope, measure);
  const selection = selectionOf(syntax, series);
  const splitter = series.splitterFor(selection.cuboids);
  const keepsRows = selection.needsRows || scope.settings.keepRows === true;
  // Ticks are kept for windows, and for rows that are yet to come. One that needs neither goes into its cell's summary at once.
  const summarizes = syntax.isTotal && !every && !syntax.within && !keepsRows;
  const design: Design = {
    model: series.model,
    windows: series.windows,
    dimensions: keys.length,
    finest: selection.cuboids.length - 1,
    answer: (cube, window) => selection.answer(cube, window),
    alert: alertRuleOf(syntax, scope, selection),
  };
  const keysOf = (batch: Batch): Coded[] => keys.map((key) => key.of(batch));
  const cuboidOf = ({ times }: Batch): Coded => ({ codes: allocateZeros(Int32Array, times.length), values: [0] });
  const binsByCell = summarizes && selection.cuboids.length === 1 && !scope.hasAlternatives;
  const operator: Operator<TrendPart> = {
    answersEarly: every !== undefined,
    takesAnyOrder: every === undefined,
    prefersOrder: summarizes,
    repeats: every && { every: lengthOf(every), within: syntax.within ? lengthOf(syntax.within) : Infinity },
    explanation: explain(syntax, series, selection, keepsRows),
    layout: { groups: { cell: grouping.dimensions.map(({ name }) => name) } },
    split(batch, owners) {
      const readings = readingsOf(batch, measure);
      const { objects, isUnsorted, isSegment = false } = batch;
      const rows = { readings, objects, keys: keysOf(batch), isSorted: isUnsorted !== true };
      return splitter.split(rows, owners, keepsRows, summarizes && isSegment);
    },
    keysOf: binsByCell ? (batch) => [cuboidOf(batch), ...keysOf(batch)] : undefined,
    createState: (snapshots) => new TrendState(design, snapshots as TrendSnapshot[]),
    merge: (chunks) => selection.merger.merge(chunks as TrendChunk[]),
    ordering: selection.merger.ordering,
    drill(request) {
      const drill = drillOf(request, syntax, series, selection, keepsRows);
      const silent: Design = {
        ...design,
        answer: () => undefined,
        alert: undefined,
        drill: (cube, window) => drill.peek(cube, window),
      };
      return {
        ...operator,
        createState: (snapshots) => new TrendState(silent, snapshots as TrendSnapshot[]),
        merge: (chunks) => drill.merge(chunks),
      };
    },
    upgrade: (keyGroups, span) => upgraded(keyGroups, span, series),
    conclude({ leftOut = 0 }) {
      const what = `${plural(leftOut, 'row')} of a first or last tick that the input covers only in part`;
      return leftOut > 0 ? [`Left out ${what}. PER ${textOf(syntax.per)} PARTIAL keeps them.`] : [];
    },
  };
  return operator;
}

function alertRuleOf(syntax: TrendSyntax, scope: Scope, selection: Selection): AlertRule | undefined {
  const { alert, having, grouping, every } = syntax;
  if (!alert || !having) return undefined;
  const negation: Expression = { kind: 'call', name: 'NOT', operands: [having], place: having.place };
  const fails = selection.test(negation);
  return {
    selection,
    dimensions: grouping.dimensions.length,
    patience: alert.patience && scope.requireTimeline().reachOf(alert.patience, every),
    until: alert.until ? selection.test(alert.until) : fails,
    fails,
  };
}

function readingsOf(batch: Batch, { mean, variance, halfWidth }: Measure): Rows {
  const normal = variance?.of(batch);
  const halfWidths = halfWidth?.of(batch);
  const variances = halfWidths?.map((width, row) => noiseVariance(normal?.[row] ?? 0, width)) ?? normal;
  return { times: batch.times, probabilities: probabilitiesOf(batch), means: mean.of(batch), variances, halfWidths };
}

function explain(syntax: TrendSyntax, { isDoubtful }: Series, { cuboids }: Selection, keepsRows: boolean): string[] {
  const { measure, isTotal, per, grouping, where, within, every, alert } = syntax;
  const totals = measure.kind === 'literal' ? 'the number of rows' : `the total of ${textOf(measure)}`;
  const points = isTotal
    ? `${totals} in each tick of ${textOf(per)}`
    : `the readings of ${textOf(measure)}, with its slope per ${textOf(per)}`;
  const names = grouping.dimensions.map(({ name }) => name).join(', ');
  return [
    `Fits a line through ${points}${where ? `, over the rows where ${textOf(where)}` : ''}.`,
    names ? `Cells: by ${names}, in ${plural(cuboids.length, 'cuboid')}.` : 'Cells: one, of all the rows.',
    `Answers: ${every ? `every ${textOf(every)}` : 'once, at the end of the input'}, about ${within ? `the last ${textOf(within)}` : 'all the rows so far'}.`,
    ...(isDoubtful
      ? ['A cell with more than 12 readings that may not be there is estimated, and its method says so.']
      : []),
    ...(alert ? ['A cell answers only when it starts firing, is resolved, or has no data.'] : []),
    ...(keepsRows ? ["The window's rows are kept beside their sums."] : []),
  ];
}
