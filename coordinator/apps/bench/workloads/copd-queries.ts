/** The paper's five ways of handling uncertainty (section 6), and its baseline, which ignores it. */
import { PREFIXES, SIGNS, type Sign } from './copd.ts';

interface Option {
  /** What to match about one sign's event, and the chance of the sign that follows from it. */
  readonly pattern: (sign: Sign) => string;
  readonly chance: (sign: Sign) => string;
  readonly usesNetwork: boolean;
}

const certain = {
  pattern: ({ stream }: Sign) => `?${stream} sosa:hasSimpleResult ?${stream}Value`,
  chance: ({ stream, side, threshold }: Sign) => `IF(?${stream}Value ${side > 0 ? '>' : '<'} ${threshold}, 1, 0)`,
};
const attribute = {
  pattern: ({ stream }: Sign) => `<< ?${stream} sosa:hasSimpleResult ?${stream}Value >> rspu:error ?${stream}Error`,
  chance: ({ stream, side, threshold }: Sign) =>
    `rspu:${side > 0 ? 'greater' : 'less'}Than(rspu:add(?${stream}Error, ?${stream}Value), ${threshold})`,
};
const occurrence = {
  pattern: ({ stream, node }: Sign) => `<< ?${stream} a ecare:${node} >> rspu:hasProbability ?${stream}Occurs`,
  chance: ({ stream }: Sign) => `?${stream}Occurs`,
};

export const OPTIONS = {
  baseline: { ...certain, usesNetwork: false },
  option1: { ...attribute, usesNetwork: false },
  option2: { ...occurrence, usesNetwork: false },
  option3: { ...occurrence, chance: ({ stream }) => `IF(?${stream}Occurs > .5, 1, 0)`, usesNetwork: true },
  option4: { ...occurrence, usesNetwork: true },
  option5: { ...attribute, usesNetwork: true },
} satisfies Record<string, Option>;

export type OptionName = keyof typeof OPTIONS;

/** Without `hasWindows` it is plain SPARQL, for a store that holds one window. */
export function queryFor(name: OptionName, hasWindows = true): string {
  const { pattern, chance, usesNetwork }: Option = OPTIONS[name];
  const confidence = usesNetwork
    ? `rspu:belief(:copd, ecare:COPDExacerbation, true, ${SIGNS.map(({ stream, node }) => `ecare:${node}, ?${stream}Chance`).join(', ')})`
    : SIGNS.map(({ stream }) => `?${stream}Chance`).join(' * ');
  const matches = SIGNS.map((sign) => {
    const { stream, type } = sign;
    const graph = `GRAPH ?${stream}Graph { ?${stream} a ecare:${type} ; sosa:featureOfInterest ?person . ${pattern(sign)} }`;
    return `  ${hasWindows ? `WINDOW :${stream}Window { ${graph} }` : graph}`;
  });
  const select = `SELECT ?person (${confidence} AS ?confidence)`;
  const windows = SIGNS.map(({ stream }) => `FROM NAMED WINDOW :${stream}Window ON :${stream} [RANGE PT1S STEP PT1S]`);
  return [
    PREFIXES,
    ...(hasWindows ? ['REGISTER STREAM :exacerbations COMPUTED EVERY PT1S AS', select, ...windows] : [select]),
    'WHERE {',
    ...matches,
    ...SIGNS.map((sign) => `  BIND(${chance(sign)} AS ?${sign.stream}Chance)`),
    '}\n',
  ].join('\n');
}
