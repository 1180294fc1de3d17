import { seededRandom } from '../../shared/probability/random.ts';
import type { Term } from '../term.ts';

/** Undefined is an error that SPARQL expects. A `ValueError` is one too, but the user hears of it. */
export type Implementation = (terms: readonly Term[], moment: Moment) => Term | undefined;

const MOST_TALLIES = 20;

/** The evaluation that is under way. What depends on it is the same on any worker. */
export class Moment {
  time = 0;
  /** Of the solution that an expression is on. */
  row = 0;
  random = seededRandom(0);
  /** How often each function has failed in all the evaluations that count, by its message. */
  readonly tallies: Record<string, number> = {};
  #isCounted = true;
  #blanks = 0;

  start(time: number, isCounted: boolean): void {
    this.#isCounted = isCounted;
    this.time = time;
    this.random = seededRandom(time ^ (time / 2 ** 32));
    this.#blanks = 0;
  }

  freshLabel(): string {
    return `t${this.time.toString(36)}_${this.#blanks++}`;
  }

  countError(message: string): void {
    const name = message in this.tallies || Object.keys(this.tallies).length < MOST_TALLIES ? message : 'others';
    if (this.#isCounted) this.tallies[name] = (this.tallies[name] ?? 0) + 1;
  }
}

/** What is known of a call before any solution is. */
interface Site {
  readonly constants: readonly (Term | undefined)[];
  /** Runs `work` now, and blames an argument for a `ValueError`. */
  readonly check: <Result>(argument: number, work: () => Result) => Result;
}

export interface Definition {
  /** The number of arguments. */
  readonly least: number;
  readonly most?: number;
  readonly make: (site: Site) => Implementation;
}

export type Library = Readonly<Record<string, Definition>>;

export function plain(least: number, implementation: Implementation, most = least): Definition {
  return { least, most, make: () => implementation };
}

export const unary = (apply: (term: Term) => Term | undefined): Definition => plain(1, (terms) => apply(terms[0]));
export const binary = (apply: (a: Term, b: Term) => Term | undefined): Definition =>
  plain(2, (terms) => apply(terms[0], terms[1]));
