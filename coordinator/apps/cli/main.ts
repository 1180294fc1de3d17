import { createRequire } from 'node:module';
import { ManyworldsError, QueryError, UsageError, errorFrom } from '../../../protocol/errors.ts';
import { commandFrom } from './arguments.ts';
import { helpText } from './flags.ts';
import { say } from './stderr.ts';

async function main(): Promise<void> {
  const args = process.argv.slice(2);
  if (args[0] === 'bench' && !args.some((arg) => /^(-h|--help)$/.test(arg)))
    return (await import('../bench/command.ts')).bench(args.slice(1));
  const command = commandFrom(args);
  // What comes off a socket is buffers that die young, but V8 counts them against a small heap, and would collect in full for each.
  if (command.name === 'serve' || ('nats' in command && command.nats !== undefined))
    (await import('node:v8')).setFlagsFromString('--heap-growing-percent=400');
  if (command.name === 'version')
    console.log((createRequire(import.meta.url)('#package') as { version: string }).version);
  else if (command.name === 'help') console.log(helpText());
  else if (command.name === 'serve') await (await import('./serve.ts')).serve(command);
  else if (command.name === 'worker') await (await import('./worker.ts')).worker(command);
  else if (command.name === 'check') await (await import('./check.ts')).check(command);
  else await (await import('./run.ts')).run(command);
}

main().catch((thrown: unknown) => {
  const error = errorFrom(thrown);
  const isExpected = error instanceof ManyworldsError || 'code' in error;
  say(`error: ${(process.env.MANYWORLDS_DEBUG && error.stack) || error.message}`);
  if (!isExpected) say('This is a fault in manyworlds. MANYWORLDS_DEBUG=1 shows where.');
  process.exitCode = error instanceof UsageError || error instanceof QueryError ? 2 : 1;
});
