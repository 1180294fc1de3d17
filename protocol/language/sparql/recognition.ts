/** Tells RSP-QL* from the row language, without loading either. SQL's SELECT has no braces. */
export function isSparql(text: string): boolean {
  return /^(?:\s|#.*$)*(?:prefix|base|version|register|construct|ask|describe|select(?=[^]*\{))\b/imy.test(text);
}
