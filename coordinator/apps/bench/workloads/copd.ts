/** The test driver of the RSP-QL* paper (section 7.1): patients who may have a COPD exacerbation, seen by three noisy sensors. */
import { normalTail } from '../../../../operators/shared/probability/normal.ts';
import { normalFrom, seededRandom } from '../../../../operators/shared/probability/random.ts';

export const BASE = 'http://example.org/';

export const PREFIXES = Object.entries({
  '': BASE,
  ecare: `${BASE}ecare#`,
  rspu: 'https://w3id.org/rsp/rspu#',
  sosa: 'http://www.w3.org/ns/sosa/',
  prov: 'http://www.w3.org/ns/prov#',
  xsd: 'http://www.w3.org/2001/XMLSchema#',
})
  .map(([prefix, iri]) => `PREFIX ${prefix}: <${iri}>\n`)
  .join('');

/** `side` is 1 if the sign is a value above the threshold, and −1 if it is one below. */
export const SIGNS = [
  { stream: 'hr', type: 'HeartRate', node: 'HighHeartRate', threshold: 100, side: 1 },
  { stream: 'br', type: 'BreathingRate', node: 'HighBreathingRate', threshold: 30, side: 1 },
  { stream: 'ox', type: 'OxygenSaturation', node: 'LowOxygenSaturation', threshold: 90, side: -1 },
] as const;

export type Sign = (typeof SIGNS)[number];

const [PRIOR, IF_TRUE, IF_FALSE] = [0.1, 0.9, 0.1];
const row = (p: number): string => `${p}, ${+(1 - p).toFixed(6)};`;

/** The paper's figure 2, in BIF. */
export const NETWORK = [
  'network copd {}',
  ...['COPDExacerbation', ...SIGNS.map(({ node }) => node)].map(
    (node) => `variable ${node} { type discrete [ 2 ] { true, false }; }`,
  ),
  `probability ( COPDExacerbation ) { table ${row(PRIOR)} }`,
  ...SIGNS.map(
    ({ node }) => `probability ( ${node} | COPDExacerbation ) { (true) ${row(IF_TRUE)} (false) ${row(IF_FALSE)} }`,
  ),
  '',
].join('\n');

export interface Scenario {
  /** Events a second in each stream. Each three are about a new person. */
  readonly rate: number;
  readonly seconds: number;
  /** The chance that a value is on the wrong side of its threshold, and that an occurrence is reported wrongly. */
  readonly noise: number;
}

export interface Streams {
  /** In TriG, by the stream's IRI. */
  readonly trig: Record<string, string>;
  /** Whether person i, who is `:person{i}`, has an exacerbation. */
  readonly truths: boolean[];
}

/** The z with P(Z > z) = `tail`. */
function quantileOf(tail: number): number {
  let [low, high] = [-10, 10];
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    [low, high] = normalTail(middle) > tail ? [middle, high] : [low, middle];
  }
  return low;
}

export function drive({ rate, seconds, noise }: Scenario): Streams {
  const random = seededRandom(1);
  const distance = quantileOf(noise);
  const truths = Array.from({ length: rate * seconds }, () => random() < PRIOR);
  const eventOf = ({ stream, type, node, threshold, side }: Sign, person: number): string => {
    const isPresent = random() < (truths[person] ? IF_TRUE : IF_FALSE);
    const sd = threshold / 100;
    const value = (threshold + sd * ((isPresent ? side : -side) * distance + normalFrom(random))).toFixed(3);
    const isReported = isPresent !== random() < noise;
    const time = new Date(Date.UTC(2024, 0, 1) + Math.floor((1000 * person) / rate)).toISOString();
    const event = `:${stream}${person}`;
    return `${event}g {
  ${event} a ecare:${type} ; sosa:madeBySensor :${stream}Sensor ; sosa:featureOfInterest :person${person} ; sosa:hasSimpleResult ${value} .
  << ${event} sosa:hasSimpleResult ${value} >> rspu:error "Normal(0, ${+(sd * sd).toFixed(6)})"^^rspu:distribution .
  << ${event} a ecare:${node} >> rspu:hasProbability ${isReported ? +(1 - noise).toFixed(6) : noise} .
}
${event}g prov:generatedAtTime "${time}"^^xsd:dateTime .\n`;
  };
  const trig = SIGNS.map((sign) => [
    BASE + sign.stream,
    PREFIXES + truths.map((_, person) => eventOf(sign, person)).join(''),
  ]);
  return { trig: Object.fromEntries(trig) as Record<string, string>, truths };
}
