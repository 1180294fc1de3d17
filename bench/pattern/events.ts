export * from '../../dist/coordinator/bench/workloads/events.js';
export { countAnswers } from '../running.ts';
