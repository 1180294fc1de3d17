/** Quads in columns of ids. Patterns are matched by scanning them, and the joins do the indexing. */
import { concatArrays, takeCodes } from '../../protocol/columns/arrays.ts';
import { cached } from '../shared/cached.ts';
import { bucket } from '../shared/keys/grouping.ts';
import { groupsOf, rowsWhere } from './solutions.ts';

export const [SUBJECT, PREDICATE, OBJECT, GRAPH] = [0, 1, 2, 3];

/** A set of named graphs, or their union. A quad may come twice. */
export class Graph {
  /** Subjects, predicates, objects and graphs. */
  readonly columns: readonly Int32Array[];
  /** Of the named graphs, empty ones too. A name may come twice. */
  readonly names: Int32Array;
  /** Whether it is static data. */
  readonly isLasting: boolean;
  /** In a window, the columns of the elements' dates, which only a pattern with their predicate sees. */
  dates: readonly Int32Array[] | undefined;
  readonly #memory = new Map<object | number, unknown>();
  #rowsByName: Map<number, Int32Array> | undefined;
  #nodes: Set<number> | undefined;

  constructor(columns: readonly Int32Array[], names: Int32Array, isLasting: boolean) {
    this.columns = columns;
    this.names = names;
    this.isLasting = isLasting;
  }

  /** Its subjects and objects. */
  get nodes(): ReadonlySet<number> {
    return (this.#nodes ??= new Set(concatArrays(Int32Array, [this.columns[SUBJECT], this.columns[OBJECT]])));
  }

  only(names: ReadonlySet<number>): Graph {
    const ids = this.columns[GRAPH];
    const rows = rowsWhere(ids.length, (row) => names.has(ids[row]));
    return this.#take(rows, Int32Array.from(names));
  }

  named(name: number): Graph | undefined {
    const rows = (this.#rowsByName ??= this.#groupByName()).get(name);
    return rows && this.remember(name, () => this.#take(rows, Int32Array.of(name)));
  }

  /** Keeps what has been worked out from this graph alone, until `forget`. */
  remember<Result>(key: object | number, work: () => Result): Result {
    return cached(this.#memory, key, work) as Result;
  }

  forget(): void {
    this.#memory.clear();
  }

  #groupByName(): Map<number, Int32Array> {
    const ids = this.columns[GRAPH];
    const groups = groupsOf([ids], ids.length);
    const { rows, starts } = bucket(groups);
    const none = rows.subarray(0, 0);
    const byName = new Map(Array.from(this.names, (name) => [name, none]));
    groups.firstRows.forEach((row, code) => byName.set(ids[row], rows.subarray(starts[code], starts[code + 1])));
    return byName;
  }

  #take(rows: Int32Array, names: Int32Array): Graph {
    const columns = this.columns.map((ids) => takeCodes(ids, rows));
    return new Graph(columns, names, this.isLasting);
  }
}

/** What a pattern runs on: `graph` outside GRAPH, and `named` inside. */
export interface Dataset {
  readonly graph: Graph;
  readonly named: Graph;
}
