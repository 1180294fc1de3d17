/** Figures for the docs. They are written only with `BENCH_PLOTS=1`. */
import { mkdirSync, writeFileSync } from 'node:fs';
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

export interface Point {
  readonly series: string;
  readonly x: number;
  readonly y: number;
}

interface Axis {
  readonly label: string;
  readonly type?: 'linear' | 'log';
}

/** One line for each series, named at its end, as `docs/plots/<name>.svg`. */
export function plotLines(name: string, points: readonly Point[], x: Axis, y: Axis): void {
  if (!process.env.BENCH_PLOTS) return;
  const channels = { x: 'x', y: 'y', z: 'series' };
  const svg = Plot.plot({
    document: parseHTML('<html></html>').document,
    width: 560,
    height: 320,
    marginLeft: 56,
    marginRight: 130,
    marginTop: 30,
    marginBottom: 40,
    x,
    y: { ...y, grid: true, zero: y.type !== 'log' },
    marks: [
      Plot.line(points, { ...channels, stroke: 'series', marker: 'dot' }),
      Plot.text(points, Plot.selectLast({ ...channels, text: 'series', fill: 'series', textAnchor: 'start', dx: 8 })),
    ],
  });
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  svg.setAttribute('style', 'background: white; color: black');
  const folder = new URL('../docs/plots/', import.meta.url);
  mkdirSync(folder, { recursive: true });
  writeFileSync(new URL(`${name}.svg`, folder), svg.outerHTML);
}
