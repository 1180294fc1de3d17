import { explain } from '../../../operators/plan/explanation.ts';
import { DataError } from '../../../protocol/errors.ts';
import { schemaOf } from '../../../protocol/formats/schema.ts';
import { readingFrom } from '../../../protocol/formats/values/values.ts';

import { settingsFrom } from '../../contract/options.ts';
import { prepareQuery } from '../../connectors/resources.ts';
import type { SourceContext } from '../../contract/delivery.ts';
import { openSource } from '../../connectors/source.ts';
import type { QueryCommand } from './arguments.ts';
import { say } from './stderr.ts';

/** Explains a query from the first rows of its input, without running it. */
export async function check({ text, inputs, options }: QueryCommand): Promise<void> {
  const statement = await prepareQuery(text, options);
  if (statement.sparql) {
    const { explanationOf, remarksOn } = await import('../../../operators/rdf/operator.ts');
    console.log([...explanationOf(statement.sparql), ...remarksOn(statement.sparql)].join('\n'));
    return;
  }
  if (inputs.length === 0) {
    console.log(
      `The syntax of this ${statement.verb} query is right. Name an input to see which columns it would take.`,
    );
    return;
  }
  const context: SourceContext = {
    options,
    statement,
    wants: () => true,
    notify: say,
    stopReading: new AbortController().signal,
  };
  const opened = await openSource(inputs[0] === '-' ? process.stdin : inputs, context);
  for await (const { sample } of 'deliver' in opened ? opened.deliver() : []) {
    if (!sample) break;
    console.log(
      explain(
        statement.plan(schemaOf(sample.input, sample.hasAllColumns, readingFrom(options)), settingsFrom(options)),
      ),
    );
    return;
  }
  throw new DataError('The input is empty.');
}
