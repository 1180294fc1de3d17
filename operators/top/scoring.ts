/** What TOP asks of the input for each row, and the method that ranks it: for plain scores, DISTINCT, or noise. */
import { Dictionary, type Coded, type Column } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { DataError, errorAt, quoted } from '../../protocol/errors.ts';
import { textOf, type Expression } from '../../protocol/language/tree.ts';
import type { Batch, Slot } from '../scan/batch.ts';
import type { Scope } from '../scan/scope.ts';
import type { Design } from './design.ts';
import { methodFor } from './methods/by-name.ts';
import { LikeliestGroups } from './methods/likeliest-groups.ts';
import { MAX_NOISY_K, NoisyRows, SPREAD } from './methods/noisy-rows.ts';
import type { TopSyntax } from './syntax.ts';

interface Scoring extends Pick<Design, 'method' | 'traitReader'> {
  /** The higher the better. Valid until the next call. */
  readonly scoresOf: (batch: Batch) => Float64Array;
  /** The columns that traits are read from. They travel with the rows, before those that answers show. */
  readonly slots: readonly Slot<Column>[];
  readonly isNoisy: boolean;
}

const scoreScratch = new Scratch(Float64Array);

export function scoringOf({ question, score, isAscending, distinct }: TopSyntax, scope: Scope): Scoring {
  // Dates and durations rank as well as numbers.
  const compiler = scope.compiler();
  const look = compiler.looseKind(score);
  const code = compiler.uncertain(score, look === 'date' || look === 'duration' ? look : 'number');
  const isTime = code.type === 'date' || code.type === 'duration';
  const { js, noise } = isTime ? code : compiler.convert(code, look === 'duration' ? look : 'number', score);
  const column = (text: string, required?: Expression): Slot<Float64Array> =>
    scope.request(compiler.numbers(text, score), required);

  const { k, method = 'PK_TOPK' } = question;
  const threshold = question.method === 'PT_K' ? question.threshold : undefined;
  if ((noise || distinct) && method.startsWith('U_')) {
    const what = distinct ? 'DISTINCT' : 'an uncertain score';
    throw errorAt((distinct ?? score).place, `${method} does not work with ${what}`, 'Use PK_TOPK or PT_K.');
  }
  if (noise) {
    if (distinct) throw errorAt(score.place, 'DISTINCT needs an exact score', 'Rank by the value alone.');
    if (k > MAX_NOISY_K)
      throw errorAt(score.place, `With an uncertain score, k is at most ${MAX_NOISY_K}`, 'Ask for fewer.');
    const { variance = '0', halfWidth = '0' } = noise;
    const mean = isAscending ? `(0 - ${js})` : js;
    const most = column(`${mean} + ${SPREAD} * Math.sqrt(${variance}) + ${halfWidth}`, score);
    const slots = [column(mean), column(variance), column(halfWidth), most];
    return {
      method: new NoisyRows(k, threshold),
      scoresOf: (batch) => most.of(batch),
      slots,
      traitReader: () => (carried) => carried.slice(0, slots.length) as Float64Array[],
      isNoisy: true,
    };
  }

  const plain = code.type === 'number' ? scope.plainColumn(score) : undefined;
  const fix = `To rank by it rounded, write BY NUMBER(${textOf(score)})`;
  const scores = plain ? scope.request((reader) => reader.exactNumbers(plain.name, fix), score) : column(js, score);
  const scoresOf = (batch: Batch): Float64Array => (isAscending ? negated(scores.of(batch)) : scores.of(batch));
  if (!distinct)
    return { method: methodFor(question), scoresOf, slots: [], traitReader: () => () => [], isNoisy: false };
  const groups = scope.key(distinct);
  return {
    method: new LikeliestGroups(k, threshold),
    scoresOf(batch) {
      if (batch.objects) checkGroups(batch.objects, groups.of(batch), distinct);
      return scoresOf(batch);
    },
    slots: [groups],
    traitReader: groupNumberer,
    isNoisy: false,
  };
}

function negated(scores: Float64Array): Float64Array {
  const into = scoreScratch.take(scores.length);
  for (let row = 0; row < scores.length; row++) into[row] = -scores[row];
  return into;
}

function groupNumberer(): ReturnType<Design['traitReader']> {
  const dictionary = new Dictionary();
  return ([groups]) => {
    const { codes, values } = groups as Coded;
    const own = dictionary.codesOf(values);
    const numbers = new Float64Array(codes.length);
    for (let row = 0; row < numbers.length; row++) numbers[row] = own[codes[row]];
    return [numbers];
  };
}

/** An object in two groups would make them depend on each other, and their chances could only be had world by world. */
function checkGroups(objects: Int32Array, { codes, values }: Coded, distinct: Expression): void {
  for (let row = 1, object = 1; row < codes.length; row++) {
    if (row === objects[object]) object++;
    else if (codes[row] !== codes[row - 1]) {
      const both = `${quoted(values[codes[row - 1]])} and ${quoted(values[codes[row]])}`;
      throw new DataError(
        `With DISTINCT, an object's alternatives must have the same ${textOf(distinct)}, but one has ${both}. Use PARTITION BY, or leave out ALTERNATIVES BY.`,
      );
    }
  }
}
