/** Readings that are kept beside their sums, for the questions that sums cannot answer. */
import { concatArrays, positionsOf, takeCodes, takeNumbers } from '../../protocol/columns/arrays.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { bucket } from '../shared/keys/grouping.ts';
import type { Readings } from './model.ts';

/** Rows as they came. Of their `variances`, the uniform noise has what `halfWidths` makes. */
export type Rows = Readings & {
  readonly halfWidths?: Float64Array | undefined;
  /** Rows that have the same number here, and the same time, are alternatives. They are next to each other. */
  readonly objects?: Float64Array | undefined;
};

export const COLUMNS = ['times', 'probabilities', 'means', 'variances', 'spreads', 'halfWidths', 'objects'] as const;

/** A row is kept once, however many cells it is in: each row is in a group, and each link joins a group to a cell. */
export type Kept = {
  readonly rows: Rows;
  readonly groups: Int32Array;
  readonly groupCount: number;
  readonly linkGroups: Int32Array;
  readonly linkCells: Int32Array;
};

/** Rows with the columns that `like` has. */
export function mapRows(like: Rows, change: (column: Float64Array, name: keyof Rows) => Float64Array): Rows {
  const rows: Partial<Record<keyof Rows, Float64Array>> = {};
  for (const name of COLUMNS) {
    const column = like[name];
    rows[name] = column && change(column, name);
  }
  return rows as Rows;
}

export function takeRows(rows: Rows, places: Int32Array): Rows {
  return mapRows(rows, (column) => takeNumbers(column, places));
}

/** Where the object that starts at `row` ends. */
export function endOfObject({ objects, times }: Rows, row: number): number {
  let end = row + 1;
  if (objects) while (end < times.length && objects[end] === objects[row] && times[end] === times[row]) end++;
  return end;
}

/** The same rows, in cells that are numbered anew. */
export function renumbered(kept: Kept, cells: Int32Array): Kept {
  return { ...kept, linkCells: takeCodes(cells, kept.linkCells) };
}

export function copyKept({ rows, groups, groupCount, linkGroups, linkCells }: Kept): Kept {
  const copies = { groups: groups.slice(), linkGroups: linkGroups.slice(), linkCells: linkCells.slice() };
  return { rows: mapRows(rows, (column) => column.slice()), groupCount, ...copies };
}

export function joinKept(parts: readonly Kept[]): Kept | undefined {
  if (parts.length <= 1) return parts.at(0);
  const columnsOf = (name: keyof Rows) => parts.map(({ rows }) => rows[name] as Float64Array);
  const codesOf = (name: 'groups' | 'linkGroups' | 'linkCells') => parts.map((part) => part[name]);
  /** Each part's groups are numbered after those of the parts before it. */
  const joinGroups = (name: 'groups' | 'linkGroups'): Int32Array => {
    const joined = concatArrays(Int32Array, codesOf(name));
    let [at, before] = [0, 0];
    for (const part of parts) {
      for (const end = at + part[name].length; at < end; at++) joined[at] += before;
      before += part.groupCount;
    }
    return joined;
  };
  return {
    rows: mapRows(parts[0].rows, (_, name) => concatArrays(Float64Array, columnsOf(name))),
    groups: joinGroups('groups'),
    groupCount: parts.reduce((count, { groupCount }) => count + groupCount, 0),
    linkGroups: joinGroups('linkGroups'),
    linkCells: concatArrays(Int32Array, codesOf('linkCells')),
  };
}

const [placeScratch, groupScratch] = [0, 1].map(() => new Scratch(Int32Array));

/** Gives each owner the rows of its cells from `oldest` on. `ownerOfLink` may be `owners`, for a cell that nobody wants. */
export function divideKept(kept: Kept, ownerOfLink: Int32Array, owners: number, oldest = -Infinity): Kept[] {
  const { rows, groups, groupCount, linkGroups, linkCells } = kept;
  const links = bucket({ codes: ownerOfLink, size: owners + 1 });
  // A share is a group's rows at one owner. Each group has a chain of them, and share 0 ends it.
  const latest = new Int32Array(groupCount);
  const [nexts, shareOwners, shareGroups] = [0, 1, 2].map(() => new Int32Array(linkGroups.length + 1));
  const groupCounts = new Int32Array(owners);
  const newLinkGroups = new Int32Array(linkGroups.length);
  for (let at = 0, shares = 0; at < links.starts[owners]; at++) {
    const owner = ownerOfLink[links.rows[at]];
    const group = linkGroups[links.rows[at]];
    if (latest[group] === 0 || shareOwners[latest[group]] !== owner) {
      nexts[++shares] = latest[group];
      shareOwners[shares] = owner;
      shareGroups[shares] = groupCounts[owner]++;
      latest[group] = shares;
    }
    newLinkGroups[at] = shareGroups[latest[group]];
  }

  const { times } = rows;
  const starts = new Int32Array(owners + 1);
  for (let row = 0; row < groups.length; row++) {
    if (times[row] >= oldest)
      for (let share = latest[groups[row]]; share > 0; share = nexts[share]) starts[shareOwners[share] + 1]++;
  }
  for (let owner = 0; owner < owners; owner++) starts[owner + 1] += starts[owner];
  const ends = starts.slice();
  const [places, newGroups] = [placeScratch.take(starts[owners]), groupScratch.take(starts[owners])];
  for (let row = 0; row < groups.length; row++) {
    if (times[row] < oldest) continue;
    for (let share = latest[groups[row]]; share > 0; share = nexts[share]) {
      const at = ends[shareOwners[share]]++;
      places[at] = row;
      newGroups[at] = shareGroups[share];
    }
  }
  return Array.from(groupCounts, (count, owner) => ({
    rows: takeRows(rows, places.subarray(starts[owner], ends[owner])),
    groups: newGroups.slice(starts[owner], ends[owner]),
    groupCount: count,
    linkGroups: newLinkGroups.slice(links.starts[owner], links.starts[owner + 1]),
    linkCells: takeCodes(linkCells, links.rows.subarray(links.starts[owner], links.starts[owner + 1])),
  }));
}

/** The rows that are in some world. The others only mark the ticks where a measure was missing. */
export function withoutGaps(rows: Rows): Rows {
  const { probabilities } = rows;
  return probabilities.includes(0) ? takeRows(rows, positionsOf(probabilities.map(Math.sign), 1)) : rows;
}
