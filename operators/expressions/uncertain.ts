/** Uncertain numbers: `x ± s`, NORMAL and UNIFORM, and CONF, which turns them back into plain ones. */
import { ValueError, errorAt } from '../../protocol/errors.ts';
import type { Call, Expression } from '../../protocol/language/tree.ts';
import { chanceAboveZero } from '../shared/probability/noise.ts';
import type { Code, Noise } from './code.ts';
import type { Compiler, Form } from './compiler.ts';

function varianceFrom(mean: number, sd: number): number {
  if (sd >= 0 || Number.isNaN(mean)) return sd * sd;
  if (sd < 0) throw new ValueError(`the error after ± is ${sd}, but a standard deviation cannot be negative`);
  throw new ValueError('the error after ± is null. Say what to use then, as in x ± COALESCE(error, 0)');
}

function halfWidthFrom(low: number, high: number): number {
  if (high < low) throw new ValueError(`UNIFORM(${low}, ${high}) has its larger end first`);
  return (high - low) / 2;
}

export function summedNoise({ noise: a }: Code, { noise: b }: Code, { place }: Call): Noise {
  if (a?.halfWidth && b?.halfWidth)
    throw errorAt(place, 'Two uniform values do not add up to a uniform one', 'Make one NORMAL.');
  const variance = a?.variance && b?.variance ? `(${a.variance} + ${b.variance})` : (a?.variance ?? b?.variance);
  return { variance, halfWidth: a?.halfWidth ?? b?.halfWidth };
}

export function scaledNoise({ noise }: Code, factor: string): Noise {
  return {
    variance: noise?.variance && `(${noise.variance} * ${factor} ** 2)`,
    halfWidth: noise?.halfWidth && `(${noise.halfWidth} * Math.abs(${factor}))`,
  };
}

/** The result that goes with the first true test, or else the last. */
export function choiceOf(tests: readonly string[], results: readonly Code[]): Code {
  const choose = (part: (code: Code) => string | undefined): string | undefined => {
    if (!results.some(part)) return undefined;
    return `(${results.map((code, at) => (at < tests.length ? `${tests[at]} ? ${part(code) ?? 0} : ` : (part(code) ?? 0))).join('')})`;
  };
  const variance = choose(({ noise }) => noise?.variance);
  const halfWidth = choose(({ noise }) => noise?.halfWidth);
  return {
    type: results[0].type,
    js: choose(({ js }) => js) as string,
    noise: (variance ?? halfWidth) ? { variance, halfWidth } : undefined,
    isDay: results.some(({ isDay }) => isDay) && results.every(({ isDay, js }) => isDay ?? js === 'NaN'),
    months: choose(({ months }) => months),
    days: choose(({ days }) => days),
  };
}

export function uncertainNumber(expression: Expression, compiler: Compiler): Code {
  return compiler.convert(compiler.uncertain(expression, 'number'), 'number', expression);
}

const normal: Form = (call, compiler) => {
  compiler.expectOperands(call, 2);
  const [centre, error] = call.operands;
  if (error.kind === 'literal') compiler.check(error, () => varianceFrom(0, Number(error.value ?? NaN)));
  const mean = uncertainNumber(centre, compiler);
  const variance = compiler.program.call(varianceFrom, mean.js, compiler.as('number', error));
  return { ...mean, noise: summedNoise(mean, { ...mean, noise: { variance } }, call) };
};

/** The probability that `more` is the larger. */
function chanceOfMore(more: Code, less: Code, orEqual: boolean, call: Call, { program }: Compiler): string {
  const { variance = '0', halfWidth = '0' } = summedNoise(more, less, call);
  return program.call(chanceAboveZero, `${more.js} - ${less.js}`, variance, halfWidth, String(orEqual));
}

export const UNCERTAIN: Record<string, Form> = {
  '±': normal,
  NORMAL: normal,
  UNIFORM(call, compiler) {
    compiler.expectOperands(call, 2);
    const [low, high] = call.operands.map((end) => compiler.as('number', end));
    const halfWidth = compiler.program.call(halfWidthFrom, low, high);
    return { type: 'number', js: `((${low} + ${high}) / 2)`, noise: { halfWidth } };
  },
  CONF(call, compiler) {
    compiler.expectOperands(call, 1);
    const [test] = call.operands;
    if (test.kind !== 'call' || !['>', '>=', '<', '<=', 'BETWEEN'].includes(test.name)) {
      throw errorAt(test.place, 'CONF takes one comparison', 'Use >, >=, <, <= or BETWEEN, as in CONF(x ± 5 > 100).');
    }
    const [a, b, c] = test.operands.map((side) => uncertainNumber(side, compiler));
    if (test.name !== 'BETWEEN') {
      const [more, less] = test.name.startsWith('>') ? [a, b] : [b, a];
      return { type: 'number', js: chanceOfMore(more, less, test.name.endsWith('='), test, compiler) };
    }
    if (b.noise || c.noise) throw errorAt(test.place, 'The ends of BETWEEN must be exact');
    const [fromLow, overHigh] = [chanceOfMore(a, b, true, test, compiler), chanceOfMore(a, c, false, test, compiler)];
    return { type: 'number', js: `Math.max(0, ${fromLow} - ${overHigh})` };
  },
};
