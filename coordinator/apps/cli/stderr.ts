/** Everything but the answers: notices, errors, and on a terminal one line of progress. */
import { printable } from '../../../protocol/formats/output/table.ts';

let isShowingProgress = false;

export function clearProgress(): void {
  if (isShowingProgress) process.stderr.write('\r\u001b[K');
  isShowingProgress = false;
}

export function showProgress(line: string): void {
  process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\u001b[K`);
  isShowingProgress = true;
}

export function say(message: string): void {
  clearProgress();
  process.stderr.write(`${message.replaceAll(/[^\n\t]+/g, printable)}\n`);
}

// With no one to tell, there is nothing to be done about a failure to tell them.
process.stderr.on('error', () => {});
