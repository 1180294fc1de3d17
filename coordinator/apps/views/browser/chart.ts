import * as Plot from '@observablehq/plot';
import type { Time } from '../../../../operators/plan/answers.ts';
import { box } from './elements.ts';

export const ACCENT = 'var(--accent)';
export const PALETTE = ['#4269d0', '#e08a1e', '#e5533d', '#2fa8a0', '#3ca951', '#e377b0', '#a463f2', '#9c6b4e'];

export const instantOf = (time: Time): number => (typeof time === 'number' ? time : Date.parse(time));

/** An axis shows the wall clock of the query's zone, as the answers do. */
export const positionOf = (time: Time): number =>
  instantOf(typeof time === 'number' ? time : time.replace(/(?<=T.*)[+-]\d\d:\d\d$/, 'Z'));

export const timeAxis = (sample: Time | null): Plot.ScaleOptions =>
  typeof sample === 'string' ? { type: 'utc', label: null } : { label: null, tickFormat: '~f' };

/** A chart as wide as its place. `onPick` hears of a click on what its pointer mark has found. */
export function chart<T>(place: HTMLElement, options: Plot.PlotOptions, onPick?: (datum: T) => void): HTMLElement {
  const width = Math.max(320, place.clientWidth);
  const plot = Plot.plot({ width, height: 240, marginLeft: 56, style: { fontSize: '11px' }, ...options });
  plot.addEventListener('click', () => plot.value && onPick?.(plot.value as T));
  return box('chart', plot);
}
