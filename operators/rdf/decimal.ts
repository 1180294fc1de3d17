/** Exact xsd:decimal and xsd:integer arithmetic: `digits` × 10^−`scale`. */
export type Decimal = { readonly digits: bigint; readonly scale: number };

const POWERS = Array.from({ length: 64 }, (_, exponent) => 10n ** BigInt(exponent));
const power = (exponent: number): bigint => POWERS[exponent] ?? 10n ** BigInt(exponent);

function digitsAt({ digits, scale }: Decimal, wanted: number): bigint {
  return wanted === scale ? digits : digits * power(wanted - scale);
}

/** The numeral may have an exponent. */
export function decimalFromText(text: string): Decimal {
  const [mantissa, exponent = '0'] = text.split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  const digits = BigInt(`${whole}${fraction}`.replace(/^([+-]?)$/, '0'));
  const scale = fraction.length - Number(exponent);
  return scale < 0 ? { digits: digits * power(-scale), scale: 0 } : { digits, scale };
}

/** With no point if it is whole. */
export function textFromDecimal({ digits, scale }: Decimal): string {
  const size = (digits < 0 ? -digits : digits).toString().padStart(scale + 1, '0');
  let end = size.length;
  const point = end - scale;
  while (end > point && size[end - 1] === '0') end--;
  return (digits < 0 ? '-' : '') + size.slice(0, point) + (end > point ? `.${size.slice(point, end)}` : '');
}

export function sum(a: Decimal, b: Decimal): Decimal {
  const scale = Math.max(a.scale, b.scale);
  return { digits: digitsAt(a, scale) + digitsAt(b, scale), scale };
}

export const negative = ({ digits, scale }: Decimal): Decimal => ({ digits: -digits, scale });
export const difference = (a: Decimal, b: Decimal): Decimal => sum(a, negative(b));
export const product = (a: Decimal, b: Decimal): Decimal => ({ digits: a.digits * b.digits, scale: a.scale + b.scale });

/** Cut off after 24 more places than the operands have. Undefined for a division by 0. */
export function quotient(a: Decimal, b: Decimal): Decimal | undefined {
  const scale = a.scale + b.digits.toString().length + 23;
  return b.digits === 0n ? undefined : { digits: digitsAt(a, scale + b.scale) / b.digits, scale };
}

export function floor({ digits, scale }: Decimal): Decimal {
  const unit = power(scale);
  return { digits: (digits - (((digits % unit) + unit) % unit)) / unit, scale: 0 };
}
