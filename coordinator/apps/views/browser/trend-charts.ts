import * as Plot from '@observablehq/plot';
import type { TrendAnswer } from '../../../../operators/plan/answers.ts';
import type { TrendSyntax } from '../../../../operators/trend/syntax.ts';
import { lengthOf } from '../../../../protocol/time/durations.ts';
import { ACCENT, chart, positionOf, timeAxis } from './chart.ts';
import { exact, rounded } from './wording.ts';

/** Bands reach this many standard deviations to each side. */
export const REACH = 2;
const STEPS = 24;
const VALUE_AXIS = { grid: true, label: null, nice: true };

/** Points along an answer's line, with its spread over the worlds: Var(a + bx) = Var a + x² Var b + 2x Cov(a, b). */
export function pointsOf(
  { from, to, slope, intercept, slope_sd, intercept_sd, covariance }: TrendAnswer,
  { per, isTotal }: Pick<TrendSyntax, 'per' | 'isTotal'>,
): { at: number; mean: number; low: number; high: number }[] {
  if (slope === null || intercept === null) return [];
  const [start, end] = [positionOf(from), positionOf(to)];
  const length = (end - start) / lengthOf(per);
  // Ticks may be calendar months, and a line through totals ends at the start of the last.
  const span = isTotal ? Math.round(length) : length;
  const drawn = isTotal ? span - 1 : span;

  return Array.from({ length: STEPS + 1 }, (_, step) => {
    const x = 1 + (drawn * step) / STEPS;
    const variance = (intercept_sd ?? 0) ** 2 + (x * (slope_sd ?? 0)) ** 2 + 2 * x * (covariance ?? 0);
    const [mean, reach] = [intercept + slope * x, REACH * Math.sqrt(Math.max(0, variance))];
    return { at: start + ((end - start) * (x - 1)) / span, mean, low: mean - reach, high: mean + reach };
  });
}

export interface Line {
  readonly answer: TrendAnswer;
  readonly colour: string;
  readonly isFaint?: boolean;
}

export function linesChart(place: HTMLElement, lines: readonly Line[], syntax: TrendSyntax): HTMLElement {
  const marks = lines.flatMap(({ answer, colour, isFaint }) => {
    const points = pointsOf(answer, syntax);
    return [
      Plot.areaY(points, { x: 'at', y1: 'low', y2: 'high', fill: colour, fillOpacity: isFaint ? 0.05 : 0.16 }),
      Plot.lineY(points, { x: 'at', y: 'mean', stroke: colour, strokeWidth: 2, strokeOpacity: isFaint ? 0.25 : 1 }),
    ];
  });
  const digits = Math.log10(Math.max(1, ...lines.map(({ answer }) => Math.abs(answer.intercept ?? 0))));
  const marginLeft = Math.max(56, 24 + 9 * Math.min(16, digits));
  return chart(place, { marginLeft, x: timeAxis(lines[0].answer.to), y: VALUE_AXIS, marks });
}

const STATE_COLOURS = { firing: 'var(--bad)', resolved: 'var(--good)', no_data: 'var(--muted)' };

/** One cell's slope from window to window. Answers are joined only where no window between them went unanswered. */
export function slopesChart(place: HTMLElement, answers: readonly TrendAnswer[], { every }: TrendSyntax): HTMLElement {
  const x = ({ to }: TrendAnswer): number => positionOf(to);
  const longestStep = every ? 1.5 * lengthOf(every) : 0;
  let gaps = 0;
  const z = answers.map((answer, at) => (at > 0 && x(answer) - x(answers[at - 1]) > longestStep ? ++gaps : gaps));
  const band = (spread: 'slope_sd' | 'scatter_sd', fill: string): Plot.Markish => {
    const edge = (side: number) => (answer: TrendAnswer) =>
      answer.slope === null ? null : answer.slope + side * REACH * (answer[spread] ?? 0);
    return Plot.areaY(answers, { x, z, y1: edge(-1), y2: edge(1), fill, fillOpacity: 0.2 });
  };
  const y = ({ slope }: TrendAnswer): number => slope ?? 0;
  const title = ({ to, slope, state }: TrendAnswer): string => `${exact(to)}\nslope ${rounded(slope)} ${state ?? ''}`;
  const marks = answers[0].state
    ? [Plot.dot(answers, { x, y, r: 4, fill: ({ state }: TrendAnswer) => STATE_COLOURS[state ?? 'no_data'] })]
    : [
        band('scatter_sd', 'var(--muted)'),
        band('slope_sd', ACCENT),
        Plot.lineY(answers, { x, z, y: 'slope', stroke: ACCENT, strokeWidth: 2 }),
      ];
  return chart(place, {
    height: 180,
    x: timeAxis(answers[0].to),
    y: VALUE_AXIS,
    marks: [Plot.ruleY([0], { strokeOpacity: 0.4 }), marks, Plot.tip(answers, Plot.pointerX({ x, y, title }))],
  });
}
