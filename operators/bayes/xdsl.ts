/** GeNIe's XDSL, as far as it describes chance nodes by their tables. */
import type { Document } from '../../protocol/documents.ts';
import { quoted } from '../../protocol/errors.ts';
import { Network, faultIn } from './network.ts';

const NODE = /<(\w+)\s[^<>]*?\bid\s*=\s*["']([^"']*)["'][^<>]*>/g;
const STATE = /<state\s[^<>]*?\bid\s*=\s*["']([^"']*)["']/g;

function wordsIn(tag: string, body: string): string[] {
  return body.split(`<${tag}>`)[1]?.split('<')[0].match(/\S+/g) ?? [];
}

export function networkFromXdsl(document: Document): Network {
  // Comments become spaces, so that offsets still give lines.
  const text = document.text.replaceAll(/<!--[^]*?(-->|$)/g, (comment) => ' '.repeat(comment.length));
  const [start, end] = [text.indexOf('<nodes>'), text.indexOf('</nodes>')];
  if (start < 0 || end < 0) throw faultIn(document, 0, 'expected XDSL, with its <nodes> … </nodes>');
  if (text.includes('<dynamic')) throw faultIn(document, text.indexOf('<dynamic'), 'unroll this dynamic network first');

  const found: { kind: string; name: string; body: string; offset: number }[] = [];
  NODE.lastIndex = start;
  for (let match; (match = NODE.exec(text)) && match.index < end;) {
    const { 1: kind, 2: name, index: offset } = match;
    if (kind !== 'cpt' && kind !== 'deterministic')
      throw faultIn(document, offset, `${name} is a <${kind}> node. Only <cpt> and <deterministic> ones are read`);
    NODE.lastIndex = text.indexOf(`</${kind}>`, offset);
    if (NODE.lastIndex < 0) throw faultIn(document, offset, `the node ${name} has no </${kind}>`);
    found.push({ kind, name, offset, body: text.slice(offset, NODE.lastIndex) });
  }
  const indices = new Map(found.map(({ name }, index) => [name, index]));
  const nodes = found.map(({ kind, name, body, offset }) => {
    const states = Array.from(body.matchAll(STATE), ([, state]) => state);
    const parents = wordsIn('parents', body).map((parent) => {
      const index = indices.get(parent);
      if (index === undefined) throw faultIn(document, offset, `the parent ${quoted(parent)} of ${name} is no node`);
      return index;
    });
    const table =
      kind === 'cpt'
        ? wordsIn('probabilities', body).map(Number)
        : wordsIn('resultingstates', body).flatMap((result) => states.map((state) => +(state === result)));
    return { name, states, parents, table: Float64Array.from(table), offset };
  });
  return new Network(document, nodes);
}
