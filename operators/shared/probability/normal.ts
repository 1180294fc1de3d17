import { createRequire } from 'node:module';

// Loaded at first use: it takes longer to import than all of the engine.
let erfc: ((x: number) => number) | undefined;

/** P(Z > z) for a standard normal Z, accurate far into the tail. */
export function normalTail(z: number): number {
  erfc ??= createRequire(import.meta.url)('@stdlib/math-base-special-erfc') as (x: number) => number;
  return erfc(z / Math.SQRT2) / 2;
}

export function normalDensity(z: number): number {
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
}
