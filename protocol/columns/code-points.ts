/** SQL counts and orders text by code point, and JavaScript by UTF-16 unit. The two differ only beyond 16 bits. */

const hasSurrogates = (text: string): boolean => /[\ud800-\udfff]/.test(text);

/** Something to count and slice. `textFrom` makes text of it again. */
export const charactersOf = (text: string): string | string[] => (hasSurrogates(text) ? Array.from(text) : text);

export const textFrom = (characters: string | string[]): string =>
  typeof characters === 'string' ? characters : characters.join('');

/** Below 0 if `a` comes first. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}
