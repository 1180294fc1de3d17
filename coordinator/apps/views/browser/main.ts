/** The script of both pages. A report brings its answers with it, and the live page asks its server. */
import { LivePage } from './live.ts';
import { showReport } from './report.ts';

const report = document.querySelector('#report')?.textContent;
if (report) showReport(JSON.parse(report) as Parameters<typeof showReport>[0]);
else void new LivePage().run();
