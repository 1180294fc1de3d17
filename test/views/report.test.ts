import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { CLI, cli, csvFrom, fileWith, folder } from '../harness.ts';
import { MARKUP, hasBrowser, open, rowsOf } from './browser.ts';

function reportOf(text, input, ...flags) {
  const path = fileWith('', 'html');
  const run = cli(['run', '-e', text, '--report', path, '-o', fileWith('', 'ndjson'), ...flags], input);
  expect(run.status, run.stderr).toBe(0);
  return path;
}
const opened = (path, options) => open(pathToFileURL(path).href, { offline: true, ...options });
const dataOf = (path) => JSON.parse(/id="report">(.*?)<\/script>/.exec(readFileSync(path, 'utf8'))[1]);

test('a report is not written over an input or the output, nor for a bad query, and a bad path fails at once', () => {
  const input = fileWith('time,x\n1,1\n2,3\n');
  const earlier = fileWith('earlier', 'html');
  const run = (text, ...flags) => cli(['run', '-e', text, input, '--report', ...flags]);
  for (const flags of [[input], [earlier, '-o', earlier], [folder], [join(folder, 'none/out.html')]])
    expect(run('TREND x PER 1', ...flags)).toMatchObject({ status: 2, stdout: '' });
  expect(run('TREND y PER 1', earlier).status).toBe(2);
  expect(readFileSync(earlier, 'utf8')).toBe('earlier');
});

test('a run that fails reports its answers so far, and the error', () => {
  const path = fileWith('', 'html');
  const run = cli(['run', '-e', 'TOP 1 BY x EMIT EVERY 1', '--report', path], 'time,x\n1,1\n5,3\n2,9\n');
  expect(run.status).toBe(1);
  expect(dataOf(path)).toMatchObject({
    summary: { status: 'failed', error: expect.stringContaining('1 late row') },
    answers: run.stdout.trim().split('\n').map(JSON.parse),
  });
});

test('an endless run leaves its report when it is interrupted, and still dies of the signal', async () => {
  const path = fileWith('', 'html');
  const child = spawn(process.execPath, [
    CLI,
    'run',
    '-e',
    'TOP 1 BY x EMIT ON CHANGE',
    '--workers',
    '0',
    '--report',
    path,
  ]);
  child.stdin.write('time,x\n1,7\n');
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  expect(dataOf(path)).toMatchObject({ summary: { status: 'stopped' }, answers: [{ time: 1 }] });
});

describe.skipIf(!hasBrowser)('in Chromium', () => {
  test('trends drill down, and a cell named with markup stays text', async () => {
    const rows = [1, 2, 3].flatMap((time) => [
      { time, region: MARKUP, site: 'a', x: 5 * time },
      { time, region: MARKUP, site: 'b', x: -time },
      { time, region: 'south', site: 'c', x: time },
    ]);
    const text = `TREND SUM(x ± 1) PER 1 BY ROLLUP(region, site) -- ${MARKUP}`;
    const page = await opened(reportOf(text, csvFrom(rows), '--workers', '2'), { colorScheme: 'dark' });
    const slopes = async () => (await rowsOf(page.locator('.tree'))).map(([, slope]) => slope);
    await page.getByRole('button', { name: MARKUP }).click();
    expect(await slopes()).toEqual(['5', '4', '5', '-1', '1', '1']);
    await page.getByRole('button', { name: MARKUP }).click();
    expect(await slopes()).toEqual(['5', '4', '1', '1']);
    expect(await page.locator('.legend span').allTextContents()).toEqual(['a', 'b']);
    expect(await page.locator('[aria-label=area] path').count()).toBe(3);
    expect(await page.locator('pre').textContent()).toBe(text);
    expect(await page.locator('img').count()).toBe(0);
    expect(await rowsOf(page.locator('section', { hasText: 'Workers' }))).toHaveLength(2);
  });

  test('10,000 cells in seven windows make a bounded file and a small page, which says what it left out', async () => {
    const rows = Array.from({ length: 70_000 }, (_, at) => {
      const [time, cell] = [Math.floor(at / 10_000), at % 10_000];
      return { time, site: `site ${cell}`, x: time * cell };
    });
    const path = reportOf('TREND x ± 3 PER 1 BY site WITHIN 3 EMIT EVERY 1', csvFrom(rows), '--workers', '0');
    expect(statSync(path).size).toBeLessThan(13e6);
    const page = await opened(path);
    expect(await page.locator('.warning').textContent()).toMatch(/^Left out: [\d,]+ of 70,000 answers/);
    expect(await page.locator('*').count()).toBeLessThan(2000);
    expect((await rowsOf(page.locator('.tree')))[1].slice(0, 2)).toEqual(['site 9999', '9999']);
    await page.getByLabel('Find a cell').fill('site 4321');
    await page.getByRole('button', { name: 'site 4321' }).click();
    expect(await page.locator('h3').last().textContent()).toBe('site 4321: the slope over time');
  });

  test('the top has a bar for each entry of each answer, and an earlier answer can be chosen', async () => {
    const rows = [
      { time: 1, name: MARKUP, x: 5, prob: 0.8 },
      { time: 2, name: 'b', x: 6, prob: 0.5 },
    ];
    const page = await opened(reportOf('TOP 2 BY x EMIT ON CHANGE RETURN name', csvFrom(rows)));
    const top = page.locator('section', { hasText: 'The top' });
    const heights = await page
      .locator('[aria-label=rect] rect')
      .evaluateAll((bars) => bars.map((bar) => bar.height.baseVal.value));
    expect(heights.map((height) => height / heights[0])).toEqual([1, 1, 0.5 / 0.8].map((each) => expect.closeTo(each)));
    expect(await rowsOf(top)).toHaveLength(2);
    await page.getByRole('slider').fill('0');
    expect(await rowsOf(top)).toEqual([['1', '0.8000', MARKUP]]);
  });

  test('a match shows the factors of its confidence', async () => {
    const rows = ['A', 'B', 'C'].map((type, time) => ({ time, type, tag: MARKUP, prob: [0.5, 0.25, 0.8][time] }));
    const text = 'PATTERN SEQ(A a, ~(B b), C c) PARTITION BY tag WITHIN 9 RETURN EXPLAIN';
    const page = await opened(reportOf(text, csvFrom(rows)));
    expect(await rowsOf(page.locator('section', { hasText: 'Likeliest' }))).toEqual([['2', '0.3000', `tag ${MARKUP}`]]);
    expect((await rowsOf(page.locator('.reasons'))).map((row) => row.slice(1, 3))).toEqual([
      ['true', '0.5000'],
      ['absent', '0.7500'],
      ['true', '0.8000'],
    ]);
  });

  test('RDF answers are a table, and so are those that RETURN leaves too little of', async () => {
    const data = fileWith(`<urn:a> <urn:name> "${MARKUP}" .`, 'ttl');
    const rdf = await opened(reportOf('SELECT ?s ?name WHERE { ?s <urn:name> ?name }', '', '--data', data));
    expect(await rowsOf(rdf.locator('.listing'))).toEqual([['urn:a', MARKUP]]);
    const bare = await opened(reportOf('TREND x PER 1 RETURN slope', 'time,x\n1,1\n2,3\n'));
    expect(await rowsOf(bare.locator('.listing'))).toEqual([['2']]);
  });
});
