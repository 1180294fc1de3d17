/** Real Chromium, found by the setting CHROMIUM or on the PATH. */
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';

const executablePath =
  process.env.CHROMIUM ??
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

export const hasBrowser = executablePath !== undefined;
// The runner does not show the console of a file whose tests are all skipped.
if (!hasBrowser)
  process.stderr.write('\nSkipping the browser tests: put chromium on the PATH, or name it in CHROMIUM.\n');

/** A name that would run, were it ever taken for markup. */
export const MARKUP = '</script><script>alert(1)</script><img src=x onerror=alert(2)><!--';

let browser;
const faults = [];

afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(async () => (await browser)?.close());

/** The test fails if the page throws, shows an alert, breaks its own policy, or asks for anything outside `url`. */
export async function open(url, options = {}) {
  browser ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const page = await (await browser).newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'confirm') faults.push(dialog.message());
    void dialog.accept();
  });
  page.on(
    'console',
    (line) => line.type() === 'error' && !line.text().startsWith('Failed to load') && faults.push(line.text()),
  );
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  return page;
}

/** The text of each cell of each row. */
export const rowsOf = (place) =>
  place.locator('tbody tr').evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
