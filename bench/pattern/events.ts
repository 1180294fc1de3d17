export * from '../../dist/coordinator/apps/bench/workloads/events.js';
export { countAnswers } from '../running.ts';
