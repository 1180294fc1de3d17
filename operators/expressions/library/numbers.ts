import { ValueError } from '../../../protocol/errors.ts';
import { tidy } from '../../../protocol/time/durations.ts';
import type { Form } from '../compiler.ts';
import { define, prepare } from './signature.ts';

const EARTH_RADIUS_KM = 6371.0088;
const RADIAN = Math.PI / 180;

/** Makes a whole number of `number` in units of its last wanted digit. One that would overflow has no such digit. */
function toDigits(number: number, digits: number, toWhole: (scaled: number) => number): number {
  const scale = Number(`1e${Math.abs(Math.trunc(digits))}`);
  const result = digits >= 0 ? toWhole(number * scale) / scale : toWhole(number / scale) * scale;
  return Number.isFinite(result) ? result : digits >= 0 || Number.isNaN(number) ? number : 0;
}

const awayFromZero = (number: number): number => Math.sign(number) * Math.round(Math.abs(number));

/** Halves go away from zero. It is the double that is rounded, and the one nearest 1.005 is just below the half. */
export const round = (number: number, digits = 0): number =>
  digits === 0 ? awayFromZero(number) : toDigits(number, digits, awayFromZero);

/** For a number that was written out, so that 1.005 is the half that it looks. */
export function roundDecimal(number: number, digits = 0): number {
  const isShort = tidy(number) === number;
  return toDigits(number, digits, (scaled) => awayFromZero(isShort ? tidy(scaled) : scaled));
}

/** The value is valid, so TRY_CAST must not make a null of it. */
export class LostDigits extends ValueError {}

/** For work on a number's last digits, which a long id has lost by the time it is a number. */
export function exactWhole(number: number): number {
  if (!(Math.abs(number) > Number.MAX_SAFE_INTEGER)) return number;
  throw new LostDigits('a value has more digits than a number keeps. Use the column as it is, or as text');
}

export const remainder = (a: number, b: number): number => exactWhole(a) % b;

/** JavaScript makes 1 of NaN to the power 0, which would be null to the power 0. */
export const power = (base: number, exponent: number): number => (Number.isNaN(base) ? NaN : base ** exponent);

const log = (of: (x: number) => number, x: number): number => (x > 0 ? of(x) : NaN);

/** Along a great circle, by the haversine formula. */
function distanceKm(lat1: number, lon1: number, lat2: number, lon2: number): number {
  const haversine = (degrees: number): number => Math.sin((degrees * RADIAN) / 2) ** 2;
  const chord = haversine(lat2 - lat1) + Math.cos(lat1 * RADIAN) * Math.cos(lat2 * RADIAN) * haversine(lon2 - lon1);
  return 2 * EARTH_RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(chord)));
}

const ofOne = (fn: (x: number) => number): Form => define(['number'], 'number', fn);
const ofTwo = (fn: (x: number, y: number) => number): Form => define(['number', 'number'], 'number', fn);
const logarithm = (of: (x: number) => number): Form => ofOne((x) => log(of, x));

export const NUMBER_FUNCTIONS: Record<string, Form> = {
  ABS: ofOne(Math.abs),
  SIGN: ofOne(Math.sign),
  FLOOR: ofOne(Math.floor),
  CEIL: ofOne(Math.ceil),
  CEILING: ofOne(Math.ceil),
  TRUNC: define(['number', 'number?'], 'number', (x: number, digits = 0) => toDigits(x, digits, Math.trunc)),
  ROUND: prepare(['number', 'number?'], 'number', ({ literals }) => (literals[0] === undefined ? round : roundDecimal)),
  SQRT: ofOne(Math.sqrt),
  EXP: ofOne(Math.exp),
  LN: logarithm(Math.log),
  LOG: define(['number', 'number?'], 'number', (first: number, x?: number) =>
    x === undefined ? log(Math.log10, first) : log(Math.log10, x) / log(Math.log10, first),
  ),
  LOG10: logarithm(Math.log10),
  LOG2: logarithm(Math.log2),
  POWER: ofTwo(power),
  POW: ofTwo(power),
  MOD: ofTwo(remainder),
  SIN: ofOne(Math.sin),
  COS: ofOne(Math.cos),
  TAN: ofOne(Math.tan),
  ASIN: ofOne(Math.asin),
  ACOS: ofOne(Math.acos),
  ATAN: ofOne(Math.atan),
  ATAN2: ofTwo(Math.atan2),
  RADIANS: ofOne((degrees) => degrees * RADIAN),
  DEGREES: ofOne((radians) => radians / RADIAN),
  PI: define([], 'number', () => Math.PI),
  NUMBER: ofOne(Number),
  DISTANCE_KM: define(['number', 'number', 'number', 'number'], 'number', distanceKm),
};
