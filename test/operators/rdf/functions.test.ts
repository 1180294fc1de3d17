import { expect, test } from 'vitest';
import { BASE, NETWORK, drive } from '../../../coordinator/apps/bench/workloads/copd.ts';
import { queryFor } from '../../../coordinator/apps/bench/workloads/copd-queries.ts';
import { answersOf, expectClose, fileWith } from '../../harness.ts';
import { select } from './streams.ts';

const network = { ':copd': { text: NETWORK } };
const spelled = (expression) => expression.replaceAll(/`(.*?)`/g, '"$1"^^rspu:distribution');
const valueOf = async (expression, options = {}) =>
  (await select(`SELECT (${spelled(expression)} AS ?v) {}`, '', { network, ...options }))[0].v;

// The normal tails are from Python's math.erfc.
test.each([
  ['rspu:greaterThan(`Normal(85, 100)`, 95)', 0.15865525393145707],
  ['rspu:lessThan(95, `N(85,100)`)', 0.15865525393145707],
  ['rspu:lessThan(`Normal(0, 1)`, -10)', 7.619853024160593e-24],
  ['rspu:between(`Normal(0, 1)`, 9, 10)', 1.1285122074236e-19],
  ['rspu:between(`Normal(0, 1)`, -10, -9)', 1.1285122074236e-19],
  ['rspu:between(`U(30, 40)`, 32, 50)', 0.8],
  ['rspu:greaterThan(`Normal(5, 9)`, `Normal(0, 16)`)', 0.8413447460685429],
  ['rspu:greaterThan(`Uniform(0, 2)`, `Uniform(1, 3)`)', 0.125],
  ['rspu:greaterThan(`Uniform(0, 10)`, `Uniform(2, 4)`)', 0.7],
  ['rspu:greaterThan(`Uniform(-1, 1)`, `Normal(0, 3)`)', 0.5],
  [
    'rspu:belief(:copd, ecare:COPDExacerbation, true, ecare:HighHeartRate, 1, ecare:HighBreathingRate, true, :LowOxygenSaturation, "yes")',
    81 / 82,
  ],
  ['rspu:belief(:copd, ecare:COPDExacerbation, false)', 0.9],
])('%s is %d', async (expression, expected) => {
  expect((await valueOf(expression)) / expected).toBeCloseTo(1, 9);
});

test.each([
  ['rspu:add(`N(0, 2)`, 5)', 'Normal(5, 2)'],
  ['rspu:subtract(5, `U(1, 2)`)', 'Uniform(3, 4)'],
  ['rspu:subtract(`N(1, 2)`, `N(3, 4)`)', 'Normal(-2, 6)'],
  ['rspu:add(`U(1, 2)`, `U(1, 2)`)', undefined],
  ['`N(1,2.0)` = `Normal(1, 2)`', true],
  ['rspu:greaterThan(3, 3) + 2 * rspu:greaterThanOrEqual(3, 3) + 4 * rspu:lessThanOrEqual(`N(3, 0)`, 3)', 6],
  ['rspu:map(:copd, :COPDExacerbation, :HighHeartRate, 0.9)', false],
  ['rspu:mle(:copd, :COPDExacerbation, :HighHeartRate, 0.9)', true],
  ['0.1 + 0.2 = 0.3', true],
  ['9007199254740993 + 2', '9007199254740995'],
  ['REPLACE("añb", "(\\\\w)b", "[$1]")', 'a[ñ]'],
])('%s is %j', async (expression, expected) => {
  expect(await valueOf(expression)).toBe(expected);
});

test.each([
  ['rspu:belief(:other, :COPDExacerbation, true)', 'There is no network http://example.org/other'],
  ['rspu:belief(:copd, :COPDExacerbation, true, :HighHeartRat, ?p)', 'Did you mean HighHeartRate?'],
  ['rspu:belief(:copd, :COPDExacerbation, "maybe")', 'has no state "maybe"'],
  ['rspu:belief(:copd, :COPDExacerbation, true, :HighHeartRate)', 'Evidence comes in pairs'],
  ['rspu:greaterThen(?x, 1)', 'Did you mean rspu:greaterThan?'],
  ['rspu:greaterThan(`Gamma(1, 2)`, ?x)', 'Gamma is unknown'],
])('%s is refused before any data is read', async (expression, message) => {
  await expect(valueOf(expression)).rejects.toMatchObject({
    name: 'QueryError',
    message: expect.stringContaining(message),
  });
});

test('a long chain of conditions is no deeper than a short one', async () => {
  expect(await valueOf(Array.from({ length: 3000 }, (_, at) => `${at} = 2999`).join(' || '))).toBe(true);
});

test('nodes may come from the data, and bad evidence is counted', async () => {
  const notices = [];
  const text = 'SELECT (rspu:belief(:copd, :COPDExacerbation, true, ?node, ?p) AS ?risk) { [] a ?node ; :p ?p }';
  const data = '[] a :HighHeartRate ; :p 1, 2, 3 . [] a :COPDExacerbation ; :p 1 .';
  expectClose(await select(text, data, { network, onNotice: (notice) => notices.push(notice) }), [
    { risk: 0.5 },
    {},
    {},
    { risk: 1 },
  ]);
  expect(notices).toEqual([
    expect.stringMatching(/^2 expression errors in rspu:belief: .*HighHeartRate is not a number from 0 to 1/),
  ]);
});

test('an extension adds functions and distributions to every worker', async () => {
  const module = `export default {
    functions: { '${BASE}twice': (x) => 2 * x },
    distributions: { Exponential: { cdf: (x, [rate]) => -Math.expm1(-rate * Math.max(0, x)) } },
  };`;
  const options = { extension: [fileWith(module, 'mjs')], workers: 2 };
  expect(await valueOf('rspu:greaterThan(`Exponential(0.5)`, :twice(2))', options)).toBeCloseTo(Math.exp(-2), 12);
});

test("the paper's driver errs as often as its noise says", async () => {
  const { trig, truths } = drive({ rate: 1000, seconds: 1, noise: 0.25 });
  const sources = Object.fromEntries(Object.entries(trig).map(([iri, text]) => [iri, fileWith(text, 'trig')]));
  // A healthy person shows a sign with chance 0.1 × 0.75 + 0.9 × 0.25.
  for (const option of ['baseline', 'option3']) {
    const answers = await answersOf(
      queryFor(option).replace(/\?person \(.*AS \?confidence\)/, '?person ?hrChance ?oxChance'),
      sources,
      { network },
    );
    const healthy = answers.filter(({ bindings }) => !truths[bindings.person.match(/\d+$/)[0]]);
    expect(
      healthy.reduce((sum, { bindings }) => sum + bindings.hrChance + bindings.oxChance, 0) / (2 * healthy.length),
    ).toBeCloseTo(0.3, 1);
  }
});
