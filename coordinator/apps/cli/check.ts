import { explain } from '../../../operators/plan/explanation.ts';
import { DataError } from '../../../protocol/errors.ts';
import { schemaOf } from '../../../protocol/formats/schema.ts';
import { readingFrom } from '../../../protocol/formats/values/values.ts';
import { prepareQuery } from '../../connectors/resources.ts';
import { openSource } from '../../connectors/source.ts';
import { settingsFrom } from '../../contract/options.ts';
import type { QueryCommand } from './arguments.ts';
import { say } from './stderr.ts';

/** Explains a query from the first rows of its input, without running it. */
export async function check({ text, inputs, options }: QueryCommand): Promise<void> {
  const statement = await prepareQuery(text, options);
  if (statement.sparql) {
    const { explanationOf, remarksOn } = await import('../../../operators/rdf/operator.ts');
    return console.log([...explanationOf(statement.sparql), ...remarksOn(statement.sparql)].join('\n'));
  }
  const verdict = `The syntax of this ${statement.verb} query is right.`;
  if (inputs.length === 0) return console.log(`${verdict} Name an input to see which columns it would take.`);
  const context = { options, statement, wants: () => true, notify: say, stopReading: new AbortController().signal };
  const opened = await openSource(inputs[0] === '-' ? process.stdin : inputs, context);
  for await (const { sample } of 'deliver' in opened ? opened.deliver() : []) {
    if (!sample) break;
    const schema = schemaOf(sample.input, sample.hasAllColumns, readingFrom(options));
    return console.log(explain(statement.plan(schema, settingsFrom(options))));
  }
  throw new DataError('The input is empty.');
}
