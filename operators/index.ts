/** The papers' structures, for use without a cluster. */
export { Inference, type Evidence } from './bayes/inference.ts';
export type { Network } from './bayes/network.ts';
export { readNetwork } from './bayes/networks.ts';
export { normalTail } from './shared/probability/normal.ts';
export { BasicSynopsis } from './top/synopses/basic.ts';
export { CompactSetQueue, CompressedCompactSetQueue } from './top/synopses/queue.ts';
export { BufferedCompactSetQueue, SegmentalCompactSetQueue } from './top/synopses/segments.ts';
export { Synopsis, type SynopsisOptions } from './top/synopses/synopsis.ts';
export type { Line } from './trend/confidence/beliefs.ts';
export { LineDistribution } from './trend/confidence/line-distribution.ts';
export { LineSketch, type FiveNumbers } from './trend/confidence/line-sketch.ts';
export type { Measure } from './trend/confidence/regression.ts';
