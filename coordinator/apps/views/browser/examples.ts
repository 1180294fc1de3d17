/** Queries to try, each with made rows for any second. */

export interface Example {
  readonly name: string;
  readonly stream: string;
  readonly text: string;
  readonly rowsAt: (second: number) => object[];
}

const chance = (least: number): number => +(least + (1 - least) * Math.random()).toFixed(2);
const SITES = ['north/Oslo', 'north/Turku', 'south/Porto', 'south/Bari'].map((site) => site.split('/'));
const BIRDS = ['robin', 'wren', 'blackbird', 'chiffchaff', 'dunnock', 'goldcrest'];
const STEPS = ['Shelf', 'Register', 'Exit'];

const anyBird = (): string => BIRDS[Math.floor(BIRDS.length * Math.random())];
const heat = (second: number): object[] =>
  SITES.map(([region, site], at) => ({
    region,
    site,
    heat: +(60 + 4 * at + 12 * Math.sin(second / 40 + 2 * at) + 4 * Math.random()).toFixed(1),
  }));

export const EXAMPLES: Readonly<Record<string, Example>> = {
  'Trends, by region and site': {
    name: 'trends',
    stream: 'made_heat',
    text: 'FROM made_heat\nTREND heat ± 3 PER 1 minute BY ROLLUP(region, site)\nWITHIN 1 minute EMIT EVERY 5 seconds',
    rowsAt: heat,
  },
  'An alert that fires once an episode': {
    name: 'overheating',
    stream: 'made_boilers',
    text: 'FROM made_boilers\nTREND heat ± 3 PER 1 minute BY site WITHIN 30 seconds\nHAVING CONF(slope > 5) > 0.9\nEMIT EVERY 5 seconds ON CHANGE UNTIL slope < 0',
    rowsAt: heat,
  },
  'The top three, of doubtful detections': {
    name: 'loudest',
    stream: 'made_songs',
    text: 'FROM made_songs\nTOP 3 BY loudness DISTINCT bird\nWITHIN 30 seconds EMIT EVERY 5 seconds',
    rowsAt: () => [{ bird: anyBird(), loudness: Math.round(90 * chance(0.4)), prob: chance(0.2) }],
  },
  'A pattern, with its reasons': {
    name: 'unpaid',
    stream: 'made_shop',
    text: 'FROM made_shop\nPATTERN SEQ(Shelf a, ~(Register b), Exit c)\nPARTITION BY tag WITHIN 10 seconds\nRETURN EXPLAIN',
    rowsAt: (second) => [{ type: STEPS[second % 3], tag: `item ${Math.floor(second / 3) % 1000}`, prob: chance(0.4) }],
  },
};
