/** Which types the input has had, so that one that the pattern misspells can be named at the end. */
import type { Value } from '../../protocol/columns/columns.ts';
import { didYouMean } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import type { Component } from './syntax.ts';

/** The pattern's own types are always noted; others only as suggestions, and only so many. */
const MOST_OTHERS = 64;
const LONGEST_OTHER = 100;
const SEEN = 'type ';

export function eventTypesOf(components: readonly Component[]) {
  const named = [...new Set(components.flatMap(({ types }) => types ?? []))];
  const folded = new Set(named.map(fold));
  return {
    /** Those of a batch's types that are worth noting. */
    among(values: readonly Value[]): string[] {
      const types = values.filter((value) => value !== null).map((value) => String(value).trim());
      return types.filter((type, at) => folded.has(fold(type)) || (at < MOST_OTHERS && type.length <= LONGEST_OTHER));
    },

    /** As tallies, they outlast a restart. */
    note(types: readonly string[], tallies: Record<string, number>): void {
      for (const type of types) {
        if (SEEN + type in tallies) continue;
        if (folded.has(fold(type)) || Object.keys(tallies).length < MOST_OTHERS) tallies[SEEN + type] = 1;
      }
    },

    /** A sentence for each of the pattern's types that no row had. There are none if no row had a type. */
    remarksOn(tallies: Readonly<Record<string, number>>): string[] {
      const seen = Object.keys(tallies).flatMap((name) => (name.startsWith(SEEN) ? [name.slice(SEEN.length)] : []));
      const had = new Set(seen.map(fold));
      const unmet = named.filter((type) => seen.length > 0 && !had.has(fold(type))).map(spellName);
      const spelled = seen.map(spellName);
      return unmet.map((type) => `The pattern met no row of type ${type}. ${didYouMean(type, spelled)}`.trim());
    },
  };
}
