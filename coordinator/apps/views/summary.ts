import type { WorkerStats } from '../../../workers/actor.ts';
import type { QueryStats } from '../../checkpoint/checkpoint.ts';

/** What a report says about its run, beside the answers. */
export interface Summary {
  readonly text: string;
  readonly status: 'running' | 'finished' | 'stopped' | 'failed';
  readonly error: string | undefined;
  readonly stats: QueryStats;
  readonly notices: readonly string[];
  readonly workers: readonly WorkerStats[];
  readonly seconds: number;
  /** How many answers there were, kept or not. */
  readonly total: number;
}
