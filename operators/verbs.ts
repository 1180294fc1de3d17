import type { Verb } from './operator.ts';

/** Each verb by its keyword. A verb's code is loaded only when a query uses it. */
export const VERBS = {
  TREND: async () => (await import('./trend/verb.ts')).TREND,
  TOP: async () => (await import('./top/verb.ts')).TOP,
  PATTERN: async () => (await import('./pattern/verb.ts')).PATTERN,
} satisfies Record<string, () => Promise<Verb<unknown>>>;
