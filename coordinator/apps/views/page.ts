/** The HTML of the report and of the live page. Each is one file, with the script and styles that `browser/bundle.ts` built. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Summary } from './summary.ts';

const built = (name: string): string => readFileSync(createRequire(import.meta.url).resolve(`#views/${name}`), 'utf8');

/** Only the page's own script may run, and it may reach only `peers`. Plot styles its charts inline. */
function pageWith(data: string, peers: string): { html: string; policy: string } {
  const script = built('main.js');
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    `connect-src ${peers}`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>manyworlds</title>
<link rel="icon" href="data:,">
<style>${built('style.css')}</style>
<body>
<noscript>This page draws with JavaScript.</noscript>
${data}
<script>${script}</script>
</html>
`;
  return { html, policy };
}

export function livePage(): { html: string; contentSecurityPolicy: string } {
  const { html, policy } = pageWith('', "'self'");
  return { html, contentSecurityPolicy: `${policy}; frame-ancestors 'none'` };
}

/** Each answer is given as its JSON. */
export function reportPage(summary: Summary, answers: readonly string[]): string {
  // Without a `<`, nothing in the data can end the element.
  const json = `{"summary":${JSON.stringify(summary)},"answers":[${answers.join()}]}`.replaceAll('<', '\\u003c');
  return pageWith(`<script type="application/json" id="report">${json}</script>`, "'none'").html;
}
