import type { Coded } from '../../columns/columns.ts';

/** In a template, one field of many answers, or of many entries of their lists. A number that is not finite is null. */
export class Vector<Chunk = never> {
  readonly of: (chunk: Chunk, rows: Int32Array) => Float64Array | Coded;

  constructor(of: Vector<Chunk>['of']) {
    this.of = of;
  }
}
