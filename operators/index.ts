/** The papers' structures, for use without a cluster. */
export { normalTail } from './probability/normal.ts';
