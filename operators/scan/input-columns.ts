import { errorAt, nearest } from '../../protocol/errors.ts';
import type { ColumnInfo, Schema } from '../../protocol/formats/schema.ts';
import { fold, type Kind } from '../../protocol/formats/values/rows.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import { nameOf, type Reference } from '../../protocol/language/tree.ts';

const MOST_LISTED = 40;

/** Finds the input's columns by name, and remembers how the query reads each. */
export class InputColumns {
  readonly schema: Schema;
  /** The columns in use. One that is read both as text and otherwise counts as the latter. */
  readonly kinds = new Map<string, Kind>();
  /** Columns that the first rows lack, in an input whose later rows may bring them. */
  readonly awaited = new Map<string, Reference>();
  readonly #named = new Set<string>();

  constructor(schema: Schema) {
    this.schema = schema;
  }

  /** The columns that a name could mean: those that match exactly, or else in any letter case. */
  matches(name: string): ColumnInfo[] {
    const exact = this.schema.columns.filter((column) => column.name.trim() === name.trim());
    return exact.length > 0 ? exact : this.schema.columns.filter((column) => fold(column.name) === fold(name));
  }

  find(reference: Reference): ColumnInfo {
    const name = nameOf(reference);
    if (reference.path.some((step) => step.subscript))
      throw errorAt(reference.place, 'A column takes no square brackets');
    this.#named.add(fold(name));
    const matches = this.matches(name);
    if (matches.length === 1) return matches[0];
    if (matches.length > 1) {
      const isRepeated = matches[0].name === matches[1].name;
      const fix = isRepeated ? 'Rename one in the header.' : `Spell it exactly: ${listOf(matches)}.`;
      throw errorAt(reference.place, `${matches.length} columns are called ${spellName(name)}`, fix);
    }
    if (!this.schema.isOpen || this.#isSlip(name)) throw this.unknown(reference);
    this.awaited.set(name, reference);
    return { name };
  }

  /** Whether the query names the column anywhere. */
  isNamed(name: string): boolean {
    return this.#named.has(fold(name));
  }

  use(name: string, kind: Kind): void {
    if (kind !== 'text' || !this.kinds.has(name)) this.kinds.set(name, kind);
  }

  unknown(reference: Reference): Error {
    const name = nameOf(reference);
    const guess = this.#slipFor(name);
    const asText = reference.place.source[reference.place.start] === '"' ? `Text goes in 'single quotes'. ` : '';
    const fix = guess === undefined ? asText : `Did you mean ${spellName(guess)}? `;
    return errorAt(reference.place, `Unknown column ${spellName(name)}`, fix + this.describe());
  }

  describe(): string {
    return `The columns are ${listOf(this.schema.columns)}.`;
  }

  /** temp2 beside temp1 is another column, not a slip. */
  #isSlip(name: string): boolean {
    const letters = (text: string): string => fold(text).replaceAll(/\d/g, '');
    return letters(this.#slipFor(name) ?? name) !== letters(name);
  }

  #slipFor(name: string): string | undefined {
    const names = this.schema.columns.map((column) => column.name);
    return nearest(name, names);
  }
}

function listOf(columns: readonly ColumnInfo[]): string {
  const names = columns.slice(0, MOST_LISTED).map(({ name }) => spellName(name));
  return names.join(', ') + (columns.length > MOST_LISTED ? `, and ${columns.length - MOST_LISTED} more` : '');
}
