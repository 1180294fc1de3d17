/** EMIT EVERY … ON CHANGE: a cell answers only when its state changes. */
import { positionsOf, sequence, takeCodes, takeNumbers, withRoom } from '../../protocol/columns/arrays.ts';
import { take, type Coded } from '../../protocol/columns/columns.ts';
import { rowsByOwner } from '../shared/keys/key-groups.ts';
import { KeyTable } from '../shared/keys/key-table.ts';
import type { Reach } from '../shared/windows/reach.ts';
import { STATES, emptyChunk, joinChunks, takeCells, type Selected, type TrendChunk } from './chunk.ts';
import { UNDECIDED } from './confidence/beliefs.ts';
import type { Cube } from './cube.ts';
import type { OfCell } from './fields.ts';
import type { Selection } from './selection.ts';
import type { Window } from './windows.ts';

/** A cell starts as `resolved`, without saying so. */
const [RESOLVED, FIRING, NO_DATA] = STATES.keys();

export interface AlertRule {
  readonly selection: Selection;
  readonly dimensions: number;
  /** How long HAVING has to hold. */
  readonly patience: Reach | undefined;
  readonly until: OfCell<boolean>;
  /** True where HAVING is false, and not where it is null: a cell that has lost its line is not known to be well. */
  readonly fails: OfCell<boolean>;
}

/** For each cell that has ever had data: its state, and since when HAVING has held, or NaN. */
export type SavedAlerts = {
  readonly keys: readonly Coded[];
  readonly states: Uint8Array;
  readonly since: Float64Array;
};

export class Alerts {
  readonly #rule: AlertRule;
  readonly #keys: KeyTable;
  #states: Uint8Array = new Uint8Array(0);
  #since: Float64Array = new Float64Array(0);
  /** The cells of the last window, and the keys that they were looked up by. */
  #present: Int32Array;
  #lookedUp: readonly Coded[] | undefined;

  constructor(rule: AlertRule, saved: readonly SavedAlerts[]) {
    this.#rule = rule;
    this.#keys = new KeyTable(rule.dimensions + 1);
    for (const { keys, states, since } of saved) {
      this.#idsOf(keys).forEach((id, at) => {
        this.#states[id] = states[at];
        this.#since[id] = since[at];
      });
    }
    this.#present = sequence(this.#keys.size).filter(
      (id) => this.#states[id] !== NO_DATA || !Number.isNaN(this.#since[id]),
    );
  }

  /** The cells whose state this boundary changes. */
  changes(cube: Cube, window: Window): TrendChunk | undefined {
    const { selection, patience, until, fails } = this.#rule;
    const left = this.#moveTo(cube);
    const [ids, states, since] = [this.#present, this.#states, this.#since];
    const was = takeCodes(states, ids);
    const held = takeNumbers(since, ids);
    for (const id of ids) since[id] = NaN;

    const turning = selection.select(cube, window, (chunk, at) =>
      (was[at] === FIRING ? until : selection.having)(chunk, at),
    );
    const turned = this.#turn(turning, (at, isUndecided) => {
      if (was[at] === FIRING) return isUndecided ? undefined : RESOLVED;
      const start = (since[ids[at]] = Number.isNaN(held[at]) ? window.to : held[at]);
      return start <= (patience?.startOf(window.to) ?? window.to) ? FIRING : undefined;
    });
    const isBack = (at: number): boolean => was[at] === NO_DATA && Number.isNaN(since[ids[at]]);
    const well = ids.some((_, at) => isBack(at))
      ? selection.select(cube, window, (chunk, at) => isBack(at) && fails(chunk, at))
      : undefined;

    const gone = left.filter((id) => states[id] !== NO_DATA);
    for (const id of left) [states[id], since[id]] = [NO_DATA, NaN];
    const chunks: TrendChunk[] = [turned, this.#turn(well, () => RESOLVED)].filter((chunk) => chunk !== undefined);
    if (gone.length > 0) {
      const silent = emptyChunk(window, this.#keys.keysOf(gone), selection.emptyBeliefs(gone.length));
      chunks.push({ ...silent, states: new Uint8Array(gone.length).fill(NO_DATA) });
    }
    return chunks.length > 0 ? joinChunks(chunks) : undefined;
  }

  /** The cells that are firing, with their lines in this window. */
  firing(cube: Cube, window: Window): TrendChunk | undefined {
    const ids = this.#idsOf(cube.keys);
    const selected = this.#rule.selection.select(cube, window, (_, at) => this.#states[ids[at]] === FIRING);
    return selected && { ...selected.chunk, states: new Uint8Array(selected.places.length).fill(FIRING) };
  }

  save(owners: number): (SavedAlerts | undefined)[] {
    const keys = this.#keys.keysOf(sequence(this.#keys.size));
    return rowsByOwner(keys, this.#keys.size, owners).map((ids) => {
      if (ids.length === 0) return undefined;
      const states = Uint8Array.from(takeCodes(this.#states, ids));
      return { keys: keys.map((key) => take(key, ids)), states, since: takeNumbers(this.#since, ids) };
    });
  }

  #idsOf(keys: readonly Coded[]): Int32Array {
    const known = this.#keys.size;
    const ids = this.#keys.idsOf(keys, keys[0].codes.length);
    this.#states = withRoom(this.#states, this.#keys.size);
    this.#since = withRoom(this.#since, this.#keys.size).fill(NaN, known, this.#keys.size);
    return ids;
  }

  /** Gives the cells that have left the window. */
  #moveTo({ keys }: Cube): Int32Array {
    if (keys === this.#lookedUp) return new Int32Array(0);
    const before = this.#present;
    [this.#present, this.#lookedUp] = [this.#idsOf(keys), keys];
    const stays = new Set(this.#present);
    return before.filter((id) => !stays.has(id));
  }

  /** Gives each selected cell its next state, if it has one, and keeps only those. */
  #turn(selected: Selected | undefined, nextOf: (at: number, isUndecided: boolean) => number | undefined) {
    if (!selected) return undefined;
    const { chunk, places } = selected;
    const { beliefs } = chunk;
    const hasTurned = Uint8Array.from(places, (at, i) => {
      const next = nextOf(at, beliefs?.numbers[i * beliefs.width + UNDECIDED] === 1);
      if (next !== undefined) this.#states[this.#present[at]] = next;
      return +(next !== undefined);
    });
    const turned = positionsOf(hasTurned, 1);
    const states = Uint8Array.from(turned, (i) => this.#states[this.#present[places[i]]]);
    return turned.length > 0 ? { ...takeCells(chunk, turned), states } : undefined;
  }
}
