/** Checks the literals that state uncertainty as they are read, while it is still known where they stand. */
import { ValueError, quoted } from '../../protocol/errors.ts';
import type { Codebook } from '../../protocol/formats/rdf/coding.ts';
import { isLiteral, textIn } from '../../protocol/terms/keys.ts';
import { DISTRIBUTION, HAS_PROBABILITY } from '../../protocol/terms/vocabulary.ts';
import { distributionFrom, type DistributionType } from './distributions.ts';
import { termFromKey } from './term.ts';

const DISTRIBUTION_END = `"^^${DISTRIBUTION}`;

/** Reports each triple, by its place in `triples`, whose object is or holds a bad distribution, or is a bad probability. */
export function checkAnnotations(
  { keys, nested }: Codebook,
  triples: Int32Array,
  types: ReadonlyMap<string, DistributionType>,
  report: (at: number, problem: string) => void,
): void {
  const problems = new Map<number, string>();
  keys.forEach((key, code) => {
    try {
      if (isLiteral(key) && key.endsWith(DISTRIBUTION_END)) distributionFrom(textIn(key), types);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      problems.set(code, error.message);
    }
  });
  const problemIn = (code: number): string | undefined =>
    code < 0 ? problemIn(nested[3 * ~code + 2]) : problems.get(code);
  const hasProbability = keys.indexOf(HAS_PROBABILITY);
  const isProbability = new Uint8Array(keys.length);
  for (let at = 0; at < triples.length; at += 3) {
    const object = triples[at + 2];
    const problem = problems.size > 0 && problemIn(object);
    if (problem) report(at, problem);
    if (problem || triples[at + 1] !== hasProbability || isProbability[object]) continue;
    const { isNumber, value, text } = termFromKey(keys[object] ?? '<<( … )>>');
    if (isNumber && value >= 0 && value <= 1) isProbability[object] = 1;
    else report(at, `${quoted(text)} is not a probability, which is a number from 0 to 1`);
  }
}
