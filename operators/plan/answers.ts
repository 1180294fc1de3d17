/** The types of answers, as far as a query's text shows them. */
import type { Verb } from '../operator.ts';
import type { AskAnswer, ConstructAnswer, SelectAnswer } from '../rdf/answer.ts';
import type { VERBS } from '../verbs.ts';

export type * from '../pattern/answer.ts';
export type * from '../rdf/answer.ts';
export type { Time } from '../shared/windows/timeline.ts';
export type * from '../top/answer.ts';
export type * from '../trend/answer.ts';

type Verbs = { [Keyword in keyof typeof VERBS]: Awaited<ReturnType<(typeof VERBS)[Keyword]>> } & {
  SELECT: Verb<SelectAnswer>;
  ASK: Verb<AskAnswer>;
  CONSTRUCT: Verb<ConstructAnswer>;
};
type TypesOf<Keyword extends keyof Verbs> = NonNullable<Verbs[Keyword]['answers']>;

/** Each verb's answer when there is no RETURN. */
export type AnswersByVerb = { [Keyword in keyof Verbs]: TypesOf<Keyword>['usual'] };

type Gap = ' ' | '\n' | '\t' | ')';
/** Those of the words that the text has. */
type WordsIn<Text extends string, Word> = Word extends string
  ? ` ${Uppercase<Text>}` extends `${string}${Gap}${Word}${Gap}${string}`
    ? Word
    : never
  : never;
type Or<First, Second> = [First] extends [never] ? Second : First;
type FieldOf<Fields, Name> = Name extends keyof Fields ? Fields[Name] : never;

type ByVerb<Text extends string, Keyword> = Keyword extends keyof Verbs
  ? [WordsIn<Text, 'RETURN'>] extends [never]
    ? Or<
        FieldOf<TypesOf<Keyword>['variants'], WordsIn<Text, keyof TypesOf<Keyword>['variants']>>,
        AnswersByVerb[Keyword]
      >
    : FieldOf<TypesOf<Keyword>['variants'], 'RETURN'>
  : never;

export type AnswerOf<Text extends string> = Or<ByVerb<Text, WordsIn<Text, keyof Verbs>>, Record<string, unknown>>;
