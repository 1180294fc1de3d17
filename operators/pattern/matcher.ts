/**
 * Finds every match whose confidence is above a floor. Where the paper's matching tree doubles at each event, a run
 * here carries one product: its rows' probabilities, times the chance that no row in its way is true.
 */
import { BLOCKS, FITS, follow, type Follower, type Lookup, type Stage } from './automaton.ts';
import type { Design } from './design.ts';
import { factorsOf } from './factors.ts';
import type { Finder, Findings } from './finder.ts';
import { MAX_BURST, explosion } from './limits.ts';
import { ALTERNATIVE, MUTE } from './marks.ts';
import { Queues, replace } from './queues.ts';
import { chanceOfNone, type RowLog } from './row-log.ts';
import { compareRuns, type Run } from './run.ts';
import type { Window } from './window.ts';

const FEW_MATCHES = 12;

const byLastRow = (a: Run, b: Run): number => a.row - b.row || compareRuns(a, b);

export class Matcher implements Finder, Follower {
  readonly #stages: readonly Stage[];
  readonly #interests: Int32Array;
  readonly #window: Window;
  readonly #floor: number;
  readonly #log: RowLog;
  readonly #findings: Findings;
  /** Whether a run's chance is only an upper bound, because a negation cannot be judged until the match is whole. */
  readonly #recounts: boolean;
  readonly #queues: Queues;
  /** By their first rows, the matches that wait for the end of their window. */
  readonly #waiting = new Map<number, Run[]>();
  /** The first queue of the key at hand, and the matches that end at the object at hand. */
  #place = 0;
  #found: Run[] = [];
  #foundCount = 0;
  #endAtCensus = 0;
  /** The windows of the rows before this one are known to have ended. */
  #firstInTime = 0;

  constructor({ stages, window, having }: Design, log: RowLog, findings: Findings) {
    this.#stages = stages;
    this.#interests = Int32Array.from(stages, ({ interest }) => interest);
    this.#window = window;
    this.#floor = having.floor;
    this.#log = log;
    this.#findings = findings;
    this.#recounts = stages.some(({ barriers }) => barriers.some(({ needsMatch }) => needsMatch));
    this.#queues = new Queues(stages, log, window);
  }

  read(first: number, end: number): void {
    const { base, marks: allMarks, keys, times } = this.#log;
    const stages = this.#stages;
    const interests = this.#interests;
    const queues = this.#queues;
    const { heads } = queues;
    queues.makeRoomForKeys();
    for (let from = first, to; from < end; from = to) {
      let marks = allMarks[from - base];
      for (to = from + 1; to < end && (allMarks[to - base] & ALTERNATIVE) !== 0; to++) marks |= allMarks[to - base];
      const place = (this.#place = keys[from - base] * interests.length);
      // Later stages go first, so that no run takes two rows of one object.
      for (let index = interests.length - 1; index > 0; index--) {
        if ((marks & interests[index]) === 0) continue;
        const stage = stages[index];
        const head = heads[place + index];
        if (head) heads[place + index] = this.#offer(stage, head, from, to);
        else if (stage.lookup) this.#offerByValue(stage, stage.lookup, from, to);
      }
      if ((marks & interests[0]) !== 0) this.#start(from, to);
      if (this.#foundCount > 0) this.#report(times[from - base]);
      if (queues.isCensusDue) this.#takeCensus(times[from - base]);
    }
  }

  wait(stage: Stage, run: Run): void {
    this.#queues.add(this.#place + stage.index, stage, run);
    if (!stage.component && !this.#waiting.get(run.start)?.push(run)) this.#waiting.set(run.start, [run]);
  }

  complete(run: Run): void {
    if ((this.#log.marksOf(run.row) & MUTE) !== 0) return;
    this.#found[this.#foundCount++] = run;
    if (this.#foundCount > MAX_BURST) throw explosion(MAX_BURST, 'matches at once');
  }

  reach(now: number): void {
    const { oldest } = this.#log;
    this.#log.expire(now, this.#window, this.#firstInTime);
    for (let row = oldest; row < this.#log.oldest && this.#waiting.size > 0; row++) {
      const matches = this.#waiting.get(row);
      if (!matches) continue;
      this.#waiting.delete(row);
      const time = this.#window.endOf(this.#log.timeOf(row));
      for (const match of this.#likely(matches).sort(compareRuns)) this.#answer(match, time);
    }
  }

  tidy(): void {
    if (this.#log.oldest >= this.#endAtCensus) this.#takeCensus(-Infinity);
  }

  countWaiting(): number {
    return [...this.#waiting.values()].reduce((count, matches) => count + this.#likely(matches).length, 0);
  }

  #start(from: number, to: number): void {
    const log = this.#log;
    const stage = this.#stages[0];
    for (let row = from; row < to; row++) {
      const chance = log.probabilityOf(row);
      if (chance > this.#floor && stage.judge(log, undefined, row, log.marksOf(row)) === FITS)
        follow(stage, undefined, row, chance, log, this);
    }
  }

  /** Shows an object to a queue, and gives its new head. A run stays for the worlds in which it is not blocked. */
  #offer(stage: Stage, head: Run, from: number, to: number): Run | undefined {
    const log = this.#log;
    const { base, marks, probabilities } = log;
    const { heads } = this.#queues;
    const firstInTime = (this.#firstInTime = log.firstInTime(this.#firstInTime, log.timeOf(from), this.#window));
    const floor = this.#floor;
    let first: Run | undefined;
    let last: Run | undefined;
    // A list that grows comes back to this queue. Those runs gather here, and are joined on at the end.
    const queue = this.#place + stage.index;
    heads[queue] = undefined;
    for (let run: Run | undefined = head, next; run; run = next) {
      next = run.next;
      const isInTime = run.start >= firstInTime;
      let blocked = 0;
      for (let row = from; row < to && isInTime; row++) {
        const verdict = stage.judge(log, run, row, marks[row - base]);
        const probability = probabilities[row - base];
        const chance = run.chance * probability;
        if ((verdict & FITS) !== 0 && chance > floor) follow(stage, run, row, chance, log, this);
        if ((verdict & BLOCKS) !== 0) blocked += probability;
      }
      if (blocked > 0) run.chance *= chanceOfNone(blocked, to - from);
      if (!isInTime || run.chance <= floor) run.next = undefined;
      else if (last) last = last.next = run;
      else first = last = run;
    }
    if (last) last.next = heads[queue];
    return first ?? heads[queue];
  }

  #offerByValue(stage: Stage, { offered }: Lookup, from: number, to: number): void {
    const heads = this.#queues.byValue[this.#place + stage.index];
    const seen = to - from > 1 ? new Set() : undefined;
    for (let row = from; heads && row < to; row++) {
      if ((this.#log.marksOf(row) & stage.interest) === 0) continue;
      const value = offered(this.#log, row);
      const head = heads.get(value);
      if (!head || value === null || Number.isNaN(value) || seen?.has(value)) continue;
      seen?.add(value);
      replace(heads, value, this.#offer(stage, head, from, to));
    }
  }

  #report(time: number): void {
    const count = this.#foundCount;
    let found = this.#found;
    this.#foundCount = 0;
    if (count <= FEW_MATCHES) sortFew(found, count);
    else [found, this.#found] = [found.slice(0, count).sort(byLastRow), []];
    for (let at = 0; at < count; at++) this.#answer(found[at], time);
  }

  #answer(match: Run, time: number): void {
    const confidence = this.#recounts
      ? factorsOf(match, this.#stages, this.#log, this.#window).reduce((product, { chance }) => product * chance, 1)
      : match.chance;
    if (confidence > this.#floor) this.#findings.add(match, time, confidence, confidence);
  }

  #likely(runs: readonly Run[]): Run[] {
    return runs.filter(({ chance }) => chance > this.#floor);
  }

  #takeCensus(now: number): void {
    this.#queues.takeCensus(now);
    for (const [row, matches] of this.#waiting) this.#waiting.set(row, this.#likely(matches));
    this.#endAtCensus = this.#log.end;
  }
}

/** An insertion sort: most objects end one match or a few, and for those the built-in sort costs more than matching. */
function sortFew(runs: Run[], count: number): void {
  for (let sorted = 1; sorted < count; sorted++) {
    const run = runs[sorted];
    let at = sorted;
    for (; at > 0 && byLastRow(runs[at - 1], run) > 0; at--) runs[at] = runs[at - 1];
    runs[at] = run;
  }
}
