import { tidy } from '../../../protocol/time/durations.ts';
import { define, type Definition } from './signature.ts';

const EARTH_RADIUS_KM = 6371.0088;
const RADIAN = Math.PI / 180;

/** Halves go away from zero, as in SQL. */
function round(number: number, digits = 0): number {
  if (digits === 0) return Math.sign(number) * Math.round(Math.abs(number));
  const scale = 10 ** Math.abs(digits);
  return digits > 0 ? round(tidy(number * scale)) / scale : round(number / scale) * scale;
}

/** Along a great circle, by the haversine formula. */
function distanceKm(lat1: number, lon1: number, lat2: number, lon2: number): number {
  const haversine = (degrees: number): number => Math.sin((degrees * RADIAN) / 2) ** 2;
  const chord = haversine(lat2 - lat1) + Math.cos(lat1 * RADIAN) * Math.cos(lat2 * RADIAN) * haversine(lon2 - lon1);
  return 2 * EARTH_RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(chord)));
}

const ofOne = (fn: (x: number) => number): Definition => define(['number'], 'number', fn);
const ofTwo = (fn: (x: number, y: number) => number): Definition => define(['number', 'number'], 'number', fn);
const logarithm = (log: (x: number) => number): Definition => ofOne((x) => (x > 0 ? log(x) : NaN));

export const NUMBER_FUNCTIONS: Record<string, Definition> = {
  ABS: ofOne(Math.abs),
  SIGN: ofOne(Math.sign),
  FLOOR: ofOne(Math.floor),
  CEIL: ofOne(Math.ceil),
  CEILING: ofOne(Math.ceil),
  TRUNC: ofOne(Math.trunc),
  ROUND: define(['number', 'number'], 'number', round, 1),
  SQRT: ofOne(Math.sqrt),
  EXP: ofOne(Math.exp),
  LN: logarithm(Math.log),
  LOG: logarithm(Math.log10),
  LOG10: logarithm(Math.log10),
  LOG2: logarithm(Math.log2),
  POWER: ofTwo(Math.pow),
  POW: ofTwo(Math.pow),
  MOD: ofTwo((x, y) => x % y),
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
