import type { NumberArray } from './arrays.ts';

/**
 * Working memory that is used again for every batch, since fresh pages cost more than most loops over them.
 * What it gives is valid until it is next asked, so none of it may be kept or sent.
 */
export class Scratch<A extends NumberArray> {
  readonly #type: new (length: number) => A;
  #array: A;

  constructor(type: new (length: number) => A) {
    this.#type = type;
    this.#array = new type(0);
  }

  /** The contents are whatever was left there. */
  take(length: number): A {
    if (length > this.#array.length) this.#array = new this.#type(Math.ceil(length * 1.25));
    return this.#array.subarray(0, length) as A;
  }

  zeros(length: number): A {
    return this.take(length).fill(0) as A;
  }
}
