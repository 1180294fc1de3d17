/** The runs that wait: a linked list for each key and stage, or where the stage has a lookup, for each value too. */
import type { Stage } from './automaton.ts';
import { MAX_RUNS, MAX_RUNS_A_KEY, explosion } from './limits.ts';
import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { Window } from './window.ts';

const FEW_RUNS = 2 ** 17;

export class Queues {
  /** Both are indexed by key × the number of stages + stage. */
  readonly heads: (Run | undefined)[] = [];
  readonly byValue: (Map<unknown, Run> | undefined)[] = [];
  readonly #stages: readonly Stage[];
  readonly #log: RowLog;
  readonly #window: Window;
  #census = 0;
  /** How many runs the census has counted for the key at hand. */
  #count = 0;
  #runsUntilCensus = FEW_RUNS;

  constructor(stages: readonly Stage[], log: RowLog, window: Window) {
    this.#stages = stages;
    this.#log = log;
    this.#window = window;
  }

  get isCensusDue(): boolean {
    return this.#runsUntilCensus < 0;
  }

  makeRoomForKeys(): void {
    const length = this.#log.keyTable.size * this.#stages.length;
    const hasLookups = this.#stages.some(({ lookup }) => lookup);
    while (this.heads.length < length) this.heads.push(undefined);
    while (hasLookups && this.byValue.length < length) this.byValue.push(undefined);
  }

  add(queue: number, { lookup }: Stage, run: Run): void {
    // One object can make many runs, and no census comes between them.
    if (--this.#runsUntilCensus < -MAX_RUNS / 2) throw explosion(MAX_RUNS_A_KEY, 'partial matches for one key');
    if (lookup) {
      const heads = (this.byValue[queue] ??= new Map<unknown, Run>());
      const value = lookup.wanted(this.#log, run);
      run.next = heads.get(value);
      heads.set(value, run);
    } else {
      run.next = this.heads[queue];
      this.heads[queue] = run;
    }
  }

  /** Drops the runs whose window is over, and counts all that the others keep alive against the limits. */
  takeCensus(now: number): void {
    const { heads, byValue } = this;
    const { oldest, end } = this.#log;
    let total = 0;
    this.#census++;
    for (let place = 0; place < heads.length; place += this.#stages.length) {
      this.#count = 0;
      for (let queue = place + 1; queue < place + this.#stages.length; queue++) {
        heads[queue] &&= this.#sweep(heads[queue], now);
        const values = byValue.at(queue);
        values?.forEach((head, value) => replace(values, value, this.#sweep(head, now)));
        if (values?.size === 0) byValue[queue] = undefined;
      }
      if (this.#count > MAX_RUNS_A_KEY + end - oldest) throw explosion(MAX_RUNS_A_KEY, 'partial matches for one key');
      total += this.#count;
    }
    if (total > MAX_RUNS) throw explosion(MAX_RUNS, 'partial matches on one worker');
    this.#runsUntilCensus = FEW_RUNS + ((total + heads.length) >> 1);
  }

  #sweep(head: Run | undefined, now: number): Run | undefined {
    const census = this.#census;
    let kept: Run | undefined;
    for (let run = head, next; run; run = next) {
      next = run.next;
      run.next = undefined;
      if (run.start < this.#log.oldest || this.#window.hasEnded(this.#log.timeOf(run.start), now)) continue;
      run.next = kept;
      kept = run;
      for (let held: Run | undefined = run; held && held.census !== census; held = held.previous) {
        held.census = census;
        this.#count++;
      }
    }
    return kept;
  }
}

export function replace(heads: Map<unknown, Run>, value: unknown, head: Run | undefined): void {
  if (head) heads.set(value, head);
  else heads.delete(value);
}
