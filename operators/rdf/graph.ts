/** Quads in columns of ids. Patterns are matched by scanning them, and the joins do the indexing. */
import { concatArrays, takeCodes } from '../../protocol/columns/arrays.ts';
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
  /** In a window, the elements' dates, as triples that only a pattern with their predicate sees. */
  dates: Graph | undefined;
  /** What has been worked out from this graph alone. */
  readonly memory = new Map<object, unknown>();
  #named: ((name: number) => Graph | undefined) | undefined;
  #nodes: Set<number> | undefined;

  constructor(columns: readonly Int32Array[], names: Int32Array, isLasting: boolean) {
    this.columns = columns;
    this.names = names;
    this.isLasting = isLasting;
  }

  get length(): number {
    return this.columns[0].length;
  }

  /** Its subjects and objects. */
  get nodes(): ReadonlySet<number> {
    return (this.#nodes ??= new Set(concatArrays(Int32Array, [this.columns[SUBJECT], this.columns[OBJECT]])));
  }

  where(position: number, test: (id: number) => boolean, names = this.names): Graph {
    const ids = this.columns[position];
    return this.#take(
      rowsWhere(ids.length, (row) => test(ids[row])),
      names,
    );
  }

  named(name: number): Graph | undefined {
    if (!this.#named) {
      const groups = groupsOf([this.columns[GRAPH]], this.length);
      const { rows, starts } = bucket(groups);
      const codes = new Map(Array.from(this.names, (each) => [each, -1]));
      groups.firstRows.forEach((row, code) => codes.set(this.columns[GRAPH][row], code));
      const graphs = new Map<number, Graph>();
      this.#named = (wanted) => {
        const code = codes.get(wanted);
        if (code !== undefined && !graphs.has(wanted))
          graphs.set(
            wanted,
            this.#take(
              code < 0 ? rows.subarray(0, 0) : rows.subarray(starts[code], starts[code + 1]),
              Int32Array.of(wanted),
            ),
          );
        return graphs.get(wanted);
      };
    }
    return this.#named(name);
  }

  forget(): void {
    this.memory.clear();
    this.#named = undefined;
  }

  #take(rows: Int32Array, names: Int32Array): Graph {
    return new Graph(
      this.columns.map((ids) => takeCodes(ids, rows)),
      names,
      this.isLasting,
    );
  }
}

/** What a pattern runs on: `graph` outside GRAPH, and `named` inside. */
export interface Dataset {
  readonly graph: Graph;
  readonly named: Graph;
}
