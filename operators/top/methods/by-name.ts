import type { Method } from '../compact-set.ts';
import { LikeliestList } from './likeliest-list.ts';
import { LikeliestRanks } from './likeliest-ranks.ts';
import { LikeliestRows } from './likeliest-rows.ts';

export const METHODS = ['PK_TOPK', 'PT_K', 'U_TOPK', 'U_KRANKS'] as const;

export const MAX_K = 100_000;

export type Question = { readonly k: number } & (
  { readonly method?: 'PK_TOPK' | 'U_TOPK' | 'U_KRANKS' } | { readonly method: 'PT_K'; readonly threshold: number }
);

export function methodFor(question: Question): Method {
  if (question.method === 'U_TOPK') return new LikeliestList(question.k);
  if (question.method === 'U_KRANKS') return new LikeliestRanks(question.k);
  return new LikeliestRows(question.k, question.method === 'PT_K' ? question.threshold : undefined);
}
