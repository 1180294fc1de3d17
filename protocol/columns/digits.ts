/** Numbers with more digits than a double holds, such as 64-bit ids and wide decimals. They are kept as text. */

/** Decimals of this many digits come back from a double as they were. */
export const EXACT_DIGITS = 15;

const DECIMAL = /^\+?(-?)(\d*)(?:[.,](\d*))?$/;
/** Below this, 16 or 17 digits are taken for a double that was printed in full, as 0.1 is by `%.17g`. */
const PRINTED_BELOW = 1e9;

const digitsIn = (exponential: string): string => exponential.replaceAll(/e.*|\D/g, '');

function withoutEndZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

/**
 * The shortest spelling of a decimal that a double would round, or undefined for any other text. `isDecimalType` says
 * that the text is not a printed double.
 */
export function longDigits(text: string, isDecimalType = false): string | undefined {
  const parts = text.length > EXACT_DIGITS ? DECIMAL.exec(text.trim()) : null;
  if (!parts) return undefined;
  const [sign, whole, fraction] = [parts[1], parts[2].replace(/^0+/, ''), withoutEndZeros(parts.at(3) ?? '')];
  const spelled = `${sign}${whole || 0}${fraction && '.'}${fraction}`;
  const size = Math.abs(Number(spelled));
  if (size > Number.MAX_SAFE_INTEGER) return spelled;
  const digits = (whole + fraction).replace(/^0+/, '');
  if (fraction === '' || digits.length <= EXACT_DIGITS || digitsIn(size.toExponential()) === digits) return undefined;
  const mayBePrinted = !isDecimalType && size < PRINTED_BELOW && digits.length <= 17;
  return mayBePrinted && digitsIn(size.toExponential(digits.length - 1)) === digits ? undefined : spelled;
}

/** Below 0 if `a` is less. Each is a `longDigits`, or a finite double as JavaScript prints it. */
export function compareDigits(a: string, b: string): number {
  const difference = Number(a) - Number(b);
  if (difference || a === b) return difference || 0;
  const [x, y] = [a, b].map((text) => {
    const [, whole, fraction = '', exponent = '0'] = /^(-?\d{1,400})(?:\.(\d{1,400})\d*)?(?:e(.*))?/.exec(text) ?? [];
    return BigInt(whole + fraction) * 10n ** BigInt(800 + +exponent - fraction.length);
  });
  return x < y ? -1 : +(x > y);
}

/** Whether the double for these digits is not just the same whole number. */
export const isRounded = (digits: string): boolean =>
  digits.includes('.') || !Number.isFinite(+digits) || BigInt(digits) !== BigInt(+digits);
