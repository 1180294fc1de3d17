/**
 * TREND: a least-squares line for each cell of a cube, with its spread over the possible worlds.
 * After Gao, Xie, Zou and Pedersen, "Multi-dimensional Probabilistic Regression over Imprecise Data Streams" (WWW 2022).
 */
import { positionsOf } from '../../protocol/columns.ts';
import { plural } from '../../protocol/errors.ts';
import { textOf } from '../../protocol/syntax/tree.ts';
import { probabilitiesOf, type Batch } from '../front/batch.ts';
import type { Measure, Scope } from '../front/scope.ts';
import type { Operator, Verb } from '../operator.ts';
import { noiseVariance } from '../probability/noise.ts';
import { chunkFrom, lengthOf, takeCells, type TrendChunk } from './chunk.ts';
import { inquiryOf } from './confidence/inquiry.ts';
import { judgeOf } from './confidence/trial.ts';
import { cuboidsOf } from './cuboids.ts';
import { DoubtfulModel } from './doubtful-model.ts';
import { Fields } from './fields.ts';
import type { Rows } from './kept.ts';
import { Merger } from './merge.ts';
import type { TrendPart } from './part.ts';
import { ReadingWindows } from './reading-windows.ts';
import { ReadingsModel } from './readings-model.ts';
import { Splitter } from './split.ts';
import { TrendState, type Design, type TrendSnapshot } from './state.ts';
import { ObjectSummer, ReadingSummer } from './summers.ts';
import { parseTrend, type TrendSyntax } from './syntax.ts';
import { TickWindows } from './tick-windows.ts';
import { TOTALS } from './totals-model.ts';

export const TREND: Verb = {
  parse(parser) {
    const syntax = parseTrend(parser);
    return (scope) => trendOperator(syntax, scope);
  },
};

function trendOperator(syntax: TrendSyntax, scope: Scope): Operator<TrendPart, TrendChunk> {
  const { isTotal, grouping, every } = syntax;
  const measure = scope.measure(syntax.measure);
  const keys = grouping.dimensions.map(({ expression }) => scope.key(expression));
  scope.where(syntax.where);

  const timeline = scope.requireTimeline();
  const per = timeline.lengthOf(syntax.per);
  const isDoubtful = !isTotal && (scope.probability !== undefined || scope.hasAlternatives);
  const model = isTotal ? TOTALS : isDoubtful ? new DoubtfulModel(per) : new ReadingsModel(per);
  const windows = isTotal ? new TickWindows(syntax, timeline) : new ReadingWindows(syntax, timeline);
  const cuboids = cuboidsOf(grouping);
  const inquiry = inquiryOf(syntax);
  const fields = new Fields(syntax, scope, inquiry);
  const judge = inquiry && judgeOf(inquiry, syntax, scope, measure, fields, windows);
  const having = syntax.having && fields.build<boolean>(fields.compiler.test(syntax.having));
  const summer = isTotal && scope.hasAlternatives ? new ObjectSummer() : new ReadingSummer(model);
  const splitter = new Splitter(model, summer, windows, cuboids);
  const merger = new Merger(syntax, fields, cuboids, timeline, isDoubtful || inquiry !== undefined);

  const design: Design = {
    model,
    windows,
    dimensions: keys.length,
    finest: cuboids.length - 1,
    answer(cube, window) {
      if (judge) return judge.answer(cube, window);
      const chunk = chunkFrom(cube, window);
      if (!having) return chunk;
      const passed = positionsOf(
        new Uint8Array(lengthOf(chunk)).map((_, cell) => +having(chunk, cell)),
        1,
      );
      return passed.length > 0 ? takeCells(chunk, passed) : undefined;
    },
  };
  return {
    answersEarly: every !== undefined,
    takesAnyOrder: every === undefined,
    explanation: explain(syntax, cuboids.length, isDoubtful).concat(judge?.explanation ?? []),
    layout: { groups: { cell: grouping.dimensions.map(({ name }) => name) } },
    split: (batch, owners) =>
      splitter.split(
        {
          readings: readingsOf(batch, measure),
          objects: batch.objects,
          keys: keys.map((key) => key.of(batch)),
          isSorted: batch.isUnsorted !== true,
        },
        owners,
        judge?.needsRows ?? false,
      ),
    createState: (snapshots) => new TrendState(design, snapshots as TrendSnapshot[]),
    merge: (chunks) => merger.merge(chunks),
    describeTally: (_, count) =>
      `Left out ${plural(count, 'row')} of a first or last tick that the input covers only in part. PER ${textOf(syntax.per)} PARTIAL keeps them.`,
  };
}

function readingsOf(batch: Batch, { mean, variance, halfWidth }: Measure): Rows {
  const normal = variance?.of(batch);
  const halfWidths = halfWidth?.of(batch);
  const variances = halfWidths?.map((width, row) => noiseVariance(normal?.[row] ?? 0, width)) ?? normal;
  return { times: batch.times, probabilities: probabilitiesOf(batch), means: mean.of(batch), variances, halfWidths };
}

function explain(
  { measure, isTotal, per, grouping, where, within, every }: TrendSyntax,
  cuboids: number,
  isDoubtful: boolean,
): string[] {
  const totals = measure.kind === 'literal' ? 'the number of rows' : `the total of ${textOf(measure)}`;
  const points = isTotal
    ? `${totals} in each tick of ${textOf(per)}`
    : `the readings of ${textOf(measure)}, with its slope per ${textOf(per)}`;
  const names = grouping.dimensions.map(({ name }) => name).join(', ');
  return [
    `Fits a line through ${points}${where ? `, over the rows where ${textOf(where)}` : ''}.`,
    names ? `Cells: by ${names}, in ${plural(cuboids, 'cuboid')}.` : 'Cells: one, of all the rows.',
    `Answers: ${every ? `every ${textOf(every)}` : 'once, at the end of the input'}, about ${within ? `the last ${textOf(within)}` : 'all the rows so far'}.`,
    ...(isDoubtful
      ? ['A cell with more than 12 readings that may not be there is estimated, and its method says so.']
      : []),
  ];
}
