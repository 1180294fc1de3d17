/** Hash joins. Matches come in the order of the left side's rows, and then of the right's. */
import { takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import type { Variable } from '../../protocol/language/sparql/algebra.ts';
import { cached } from '../shared/cached.ts';
import { UNIT, checkSize, columnOf, takeSolutions, type Solutions } from './solutions.ts';

/** Rows chained by the hash of some columns. A link is a row + 1, or 0 at the end. */
type Index = { readonly heads: Int32Array; readonly links: Int32Array };

/** What has been worked out about a table. Those of static data last, so a join costs only what its other side does. */
const indices = new WeakMap<Solutions, Map<string, Index>>();
const boundColumns = new WeakMap<Int32Array, boolean>();

export function isAlwaysBound(column: Int32Array): boolean {
  if (column.length < 4096) return !column.includes(0);
  return cached(boundColumns, column, () => !column.includes(0));
}

function hashesOf(solutions: Solutions, keys: readonly Variable[]): Int32Array {
  const hashes = new Int32Array(solutions.length);
  for (const key of keys) {
    const ids = columnOf(solutions, key);
    for (let row = 0; row < hashes.length; row++)
      hashes[row] = Math.imul((hashes[row] >>> 13) ^ hashes[row] ^ ids[row], 0x9e3779b1);
  }
  return hashes;
}

function indexOf(solutions: Solutions, keys: readonly Variable[]): Index {
  const hashes = hashesOf(solutions, keys);
  const heads = new Int32Array(2 ** (33 - Math.clz32(solutions.length)));
  const shift = Math.clz32(heads.length) + 1;
  for (let row = hashes.length - 1; row >= 0; row--) {
    const slot = hashes[row] >>> shift;
    hashes[row] = heads[slot];
    heads[slot] = row + 1;
  }
  return { heads, links: hashes };
}

export function sharedVariables(left: Solutions, right: Solutions): Variable[] {
  return [...right.columns.keys()].filter((variable) => left.columns.has(variable));
}

function areCompatible(lefts: Int32Array[], rights: Int32Array[], left: number, right: number): boolean {
  for (let at = 0; at < lefts.length; at++) {
    const a = lefts[at][left];
    const b = rights[at][right];
    if (a !== b && a !== 0 && b !== 0) return false;
  }
  return true;
}

type PairTest = (left: number, right: number) => boolean;

/** The pairs of compatible rows. With `suffices`, only each left row's first that passes it. */
function matches(left: Solutions, right: Solutions, suffices?: PairTest): [Int32Array, Int32Array] {
  const shared = sharedVariables(left, right);
  const [lefts, rights] = [left, right].map((side) => shared.map((variable) => columnOf(side, variable)));
  const keys = shared.filter((_, at) => isAlwaysBound(lefts[at]) && isAlwaysBound(rights[at]));
  if (shared.length === 0 && !suffices) checkSize(left.length * right.length);
  const known = cached(indices, right, () => new Map<string, Index>());
  const { heads, links } = cached(known, keys.join(), () => indexOf(right, keys));
  const shift = Math.clz32(heads.length) + 1;
  const hashes = hashesOf(left, keys);
  let leftRows: Int32Array = new Int32Array(left.length);
  let rightRows: Int32Array = new Int32Array(left.length);
  let count = 0;
  for (let row = 0; row < hashes.length; row++) {
    for (let link = heads[hashes[row] >>> shift]; link !== 0; link = links[link - 1]) {
      if (!areCompatible(lefts, rights, row, link - 1) || (suffices && !suffices(row, link - 1))) continue;
      if (count === leftRows.length) {
        checkSize(count + 1);
        leftRows = withRoom(leftRows, count + 1);
        rightRows = withRoom(rightRows, count + 1);
      }
      leftRows[count] = row;
      rightRows[count++] = link - 1;
      if (suffices) break;
    }
  }
  return [leftRows.subarray(0, count), rightRows.subarray(0, count)];
}

/** An anti-join: tells the rows on the left for which no compatible row passes the test. */
export function unmatchedRows(left: Solutions, right: Solutions, test: PairTest): (row: number) => boolean {
  const isMatched = new Uint8Array(left.length);
  for (const row of matches(left, right, test)[0]) isMatched[row] = 1;
  return (row) => isMatched[row] === 0;
}

export function join(left: Solutions, right: Solutions): Solutions {
  if (left === UNIT || right === UNIT) return left === UNIT ? right : left;
  const [leftRows, rightRows] = matches(left, right);
  // It is usual for each row to have one match, and then the left side's columns stay as they are.
  const isSame = leftRows.length === left.length && leftRows.every((row, at) => row === at);
  const columns = new Map((isSame ? left : takeSolutions(left, leftRows)).columns);
  for (const [variable, ids] of right.columns) {
    const own = columns.get(variable);
    if (own && isAlwaysBound(own)) continue;
    columns.set(variable, own ? own.map((id, row) => id || ids[rightRows[row]]) : takeCodes(ids, rightRows));
  }
  return { length: leftRows.length, columns };
}

/** One side of a join of many. */
export interface Factor {
  readonly variables: readonly Variable[];
  /** Infinity for one that is best left until its variables are bound. */
  readonly size: number;
  /** Whether its solutions, and so their indices, outlast this evaluation. */
  readonly isLasting: boolean;
  /** Its solutions, or at least those that can match `left`. */
  solve(left: Solutions): Solutions;
}

export function factorOf(solutions: Solutions, isLasting = false): Factor {
  return { variables: [...solutions.columns.keys()], size: solutions.length, isLasting, solve: () => solutions };
}

/**
 * Joins the factors that are connected by variables, and gives one table for each such set. It starts from a small
 * factor of the window, and goes on with the one that shares most variables, then the smallest.
 */
export function joinConnected(factors: readonly Factor[]): Solutions[] {
  const rest = factors.toSorted((a, b) => +a.isLasting - +b.isLasting || a.size - b.size || 0);
  const parts: Solutions[] = [];
  while (rest.length > 0) {
    let joined = UNIT;
    for (let next = 0; next >= 0;) {
      joined = join(joined, rest.splice(next, 1)[0].solve(joined));
      const shares = rest.map(({ variables }) => variables.filter((variable) => joined.columns.has(variable)).length);
      next = shares.indexOf(Math.max(1, ...shares));
    }
    parts.push(joined);
  }
  return parts;
}

export function joinAll(factors: readonly Factor[]): Solutions {
  return joinConnected(factors)
    .toSorted((a, b) => a.length - b.length)
    .reduce(join, UNIT);
}
