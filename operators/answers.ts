/** The types of answers, as far as a query's text shows them. */
import type { ExistsAnswer, MatchAnswer, PatternFactor } from './pattern/answer.ts';
import type { AskAnswer, Binding, ConstructAnswer, SelectAnswer } from './rdf/answer.ts';
import type { TopAnswer, TopEntry, TopGroupEntry } from './top/answer.ts';
import type { TrendAnswer } from './trend/answer.ts';

export type { Time } from './time/timeline.ts';
export type { ExistsAnswer, MatchAnswer, PatternFactor };
export type { AskAnswer, Binding, ConstructAnswer, SelectAnswer };
export type { TopAnswer, TopEntry, TopGroupEntry };
export type { TrendAnswer };

/** Each verb's answer when there is no RETURN. */
export interface AnswersByVerb {
  TREND: TrendAnswer;
  TOP: TopAnswer;
  PATTERN: MatchAnswer;
  SELECT: SelectAnswer;
  ASK: AskAnswer;
  CONSTRUCT: ConstructAnswer;
}

type Gap = ' ' | '\n' | '\t' | ')';
type HasWord<
  Text extends string,
  Word extends string,
> = ` ${Uppercase<Text>}` extends `${string}${Gap}${Word}${Gap}${string}` ? true : false;
type ByVerb<Text extends string> = {
  [Verb in keyof AnswersByVerb]: HasWord<Text, Verb> extends true ? AnswersByVerb[Verb] : never;
}[keyof AnswersByVerb];

export type AnswerOf<Text extends string> =
  HasWord<Text, 'RETURN'> extends true
    ? HasWord<Text, 'TOP'> extends true
      ? TopAnswer
      : Record<string, unknown>
    : [ByVerb<Text>] extends [never]
      ? Record<string, unknown>
      : HasWord<Text, 'PATTERN EXISTS'> extends true
        ? ExistsAnswer
        : [HasWord<Text, 'TOP'>, HasWord<Text, 'DISTINCT'>] extends [true, true]
          ? TopAnswer<TopGroupEntry>
          : ByVerb<Text>;
