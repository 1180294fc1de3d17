import { describe, expect, test } from 'vitest';
import { EXAMPLES } from '../../coordinator/apps/views/browser/examples.ts';
import { answersOf } from '../harness.ts';
import { serve } from '../server/client.ts';
import { MARKUP, hasBrowser, open, rowsOf } from './browser.ts';

const eventually = (read) => expect.poll(read, { timeout: 30_000 });

test.each(Object.values(EXAMPLES))('the example $name has answers on its made rows', async ({ text, rowsAt }) => {
  const rows = Array.from({ length: 300 }, (_, second) =>
    rowsAt(second).map((row) => ({ time: new Date(1000 * second), ...row })),
  );
  expect(await answersOf(text, rows.flat())).not.toEqual([]);
});

describe.skipIf(!hasBrowser)('the live page in Chromium', () => {
  test('shows errors in place, follows answers, drills, deletes, and runs an example', async () => {
    const server = await serve();
    const page = await open(server.url);
    const press = (name) => page.getByRole('button', { name, exact: true }).click();
    const cells = async () => (await rowsOf(page.locator('.tree'))).slice(1).map((row) => row.slice(0, 2));
    await page.getByLabel('Name').fill('heat');
    await page.getByLabel('Query').fill('FROM s TREND x PR 1');
    await press('Run');
    await eventually(() => page.getByRole('alert').textContent()).toMatch(/PR 1\n +\^\^/);

    await page.getByLabel('Query').fill('FROM s TREND x PER 1 BY site, floor WITHIN 2 EMIT EVERY 2');
    await press('Run');
    await page.getByText('No answers.').waitFor();
    const post = (...readings) =>
      server.post('s', `time,site,floor,x\n${readings.map(([time, x]) => `${time},${MARKUP},top,${x}\n`).join('')}`);
    await post([0, 0], [1, 3], [2, 0]);
    await eventually(cells).toEqual([[`${MARKUP} · top`, '3']]);
    await post([3, 7], [4, 0], [5, 9]);
    await eventually(cells).toEqual([[`${MARKUP} · top`, '7']]);

    await page.getByLabel('by', { exact: true }).fill('site');
    await press('Drill');
    await eventually(cells).toEqual([[MARKUP, '9']]);
    await press('Delete');
    await eventually(() => server.get('/queries')).toEqual([]);

    await page.getByLabel('Examples').selectOption('The top three, of doubtful detections');
    await press('Run');
    await page.locator('[aria-label=rect] rect').first().waitFor();
  });

  test('asks for the token, and then follows answers with it', async () => {
    const token = 'a-token-for-this-test';
    const server = await serve(undefined, { env: { MANYWORLDS_TOKEN: token } });
    const headers = { Authorization: `Bearer ${token}` };
    await server.ask('PUT', '/queries/best', 'FROM s TOP 1 BY x EMIT ON CHANGE RETURN x', headers);
    await server.ask('POST', '/streams/s', 'time,x\n1,42\n', headers);
    const page = await open(server.url);
    await page.getByLabel('Token').fill(token);
    await eventually(() => rowsOf(page.locator('section', { hasText: 'The top' }).last())).toEqual([['1', '1', '42']]);
  });
});
