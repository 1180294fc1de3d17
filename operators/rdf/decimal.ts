/** Exact xsd:decimal and xsd:integer arithmetic: `digits` × 10^−`scale`. */
export class Decimal {
  readonly digits: bigint;
  readonly scale: number;

  constructor(digits: bigint, scale: number) {
    this.digits = digits;
    this.scale = scale;
  }

  /** From a decimal numeral, which may have an exponent. */
  static from(text: string): Decimal {
    const [mantissa, exponent = '0'] = text.split('e');
    const [whole, fraction = ''] = mantissa.split('.');
    const digits = BigInt(`${whole}${fraction}`.replace(/^([+-]?)$/, '0'));
    const scale = fraction.length - Number(exponent);
    return scale < 0 ? new Decimal(digits * power(-scale), 0) : new Decimal(digits, scale);
  }

  plus(other: Decimal): Decimal {
    const scale = Math.max(this.scale, other.scale);
    return new Decimal(this.#at(scale) + other.#at(scale), scale);
  }

  minus(other: Decimal): Decimal {
    return this.plus(new Decimal(-other.digits, other.scale));
  }

  times(other: Decimal): Decimal {
    return new Decimal(this.digits * other.digits, this.scale + other.scale);
  }

  /** Cut off after 24 more places than the operands have. `other` must not be 0. */
  over(other: Decimal): Decimal {
    const scale = this.scale + other.digits.toString().length + 23;
    return new Decimal(this.#at(scale + other.scale) / other.digits, scale);
  }

  floor(): Decimal {
    const unit = power(this.scale);
    return new Decimal((this.digits - (((this.digits % unit) + unit) % unit)) / unit, 0);
  }

  /** With no point if it is whole. */
  toString(): string {
    const size = (this.digits < 0 ? -this.digits : this.digits).toString().padStart(this.scale + 1, '0');
    let end = size.length;
    const point = end - this.scale;
    while (end > point && size[end - 1] === '0') end--;
    return (this.digits < 0 ? '-' : '') + size.slice(0, point) + (end > point ? `.${size.slice(point, end)}` : '');
  }

  #at(scale: number): bigint {
    return scale === this.scale ? this.digits : this.digits * power(scale - this.scale);
  }
}

const POWERS = Array.from({ length: 64 }, (_, exponent) => 10n ** BigInt(exponent));

function power(exponent: number): bigint {
  return POWERS[exponent] ?? 10n ** BigInt(exponent);
}
