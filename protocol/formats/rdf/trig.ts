/** Reads TriG and N-Quads, and so Turtle and N-Triples, with N3.js. */
import type { BaseQuad } from '@rdfjs/types';
import { isUtf8 } from 'node:buffer';
import { EventEmitter } from 'node:events';
import { DataFactory, Parser } from 'n3';
import { Dictionary } from '../../columns/columns.ts';
import { addFormat } from '../input.ts';
import { bufferFrom, countBytes } from '../values/rows.ts';
import { NOT_UTF8 } from '../values/values.ts';
import { Assembly, type Quad } from './assembly.ts';
import { inGraphOf, type Unit } from './cutting.ts';
import { ElementRows, type ElementsInput } from './elements.ts';
import { StatementScanner } from './statements.ts';

type SyntaxFault = { readonly line: number; readonly problem: string };

/**
 * Reads the next piece of a document, all of it before it returns. After a fault it is of no more use. Blank nodes
 * without a label are named by the piece's `offset` and a count, so that their names do not depend on who reads them.
 */
type Read = (text: string, line: number, lines: number, offset: number, isLast: boolean) => SyntaxFault | undefined;

/** `scope` keeps this document's blank nodes apart from those of others. */
export function trigReader(scope: string, prologue: string, onQuad: (quad: Quad, line: number) => void): Read {
  let [stem, unlabelled] = [0, 0];
  const blankNode = (label?: string) => DataFactory.blankNode(label ?? `${scope}n${stem}_${unlabelled++}`);
  // The parser's own count of lines, now and at the start of the piece; and the piece's line in its file.
  let [parserLine, pieceLine, firstLine] = [1, 1, 1];
  const lineInFile = (line: number): number => line - pieceLine + firstLine;
  let fault: SyntaxFault | undefined;
  // N3.js puts the reifier of a nested `<< << … >> … >>` in the default graph. It belongs in that of the outermost.
  let depth = 0;
  const nested: BaseQuad[] = [];
  const give = (quad: BaseQuad, line: number): void => {
    if (depth > 0) return void nested.push(quad);
    if (nested.length > 0) for (const inner of nested.splice(0)) onQuad(inGraphOf(quad, inner), line);
    return onQuad(quad, line);
  };
  const callbacks = {
    onToken: ({ type, line }: { type: string; line: number }) => {
      parserLine = line;
      depth += +(type === '<<') - +(type === '>>');
    },
    onQuad: (error: (Error & { context?: { line: number } }) | null, quad: BaseQuad | null) => {
      if (quad) give(quad, lineInFile(parserLine));
      if (!error) return;
      const problem = error.message.replace(/ on line \d+\.$/, '').slice(0, 200);
      fault ??= { line: lineInFile(error.context?.line ?? parserLine), problem };
    },
  };
  const input = new EventEmitter();
  const parser = new Parser({ blankNodePrefix: `${scope}_`, factory: { ...DataFactory, blankNode } });
  parser.parse(input as never, callbacks as never);
  input.emit('data', `${prologue} `);

  return (text, line, lines, offset, isLast) => {
    [firstLine, stem, unlabelled] = [line, offset, 0];
    input.emit('data', `${text}\n`);
    if (isLast) input.emit('end');
    pieceLine += lines + 1;
    return fault && { ...fault, line: Math.min(fault.line, line + lines) };
  };
}

/** Units of several streams, in the order in which their elements are to be taken. */
type TrigInput = {
  readonly format: 'trig';
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly streams: readonly string[];
  readonly prologues: readonly string[];
  /** For each unit: where it ends in `bytes`, its stream, its line, its prologue and its offset in its stream. */
  readonly units: Float64Array;
};

const UNIT_FIELDS = 5;

export function trigInput(streams: readonly string[], units: readonly (readonly [number, Unit<Buffer>])[]): TrigInput {
  const bytes = Buffer.allocUnsafeSlow(units.reduce((size, [, { content }]) => size + content.length, 0));
  const fields = new Float64Array(UNIT_FIELDS * units.length);
  const prologues = new Dictionary();
  let end = 0;
  units.forEach(([stream, { content, line, prologue = '', offset = 0 }], at) => {
    bytes.set(content, end);
    const values = [(end += content.length), stream, line, prologues.codeOf(prologue), offset];
    for (let field = 0; field < UNIT_FIELDS; field++) fields[UNIT_FIELDS * at + field] = values[field];
  });
  return { format: 'trig', bytes, streams, prologues: prologues.values as string[], units: fields };
}

function parseUnits({ bytes: all, streams, prologues, units }: TrigInput): ElementsInput {
  const bytes = bufferFrom(all);
  const isAllUtf8 = isUtf8(bytes);
  const assembly = new Assembly(streams);
  const readers: (Read | undefined)[] = [];
  const lastUnits: number[] = [];
  for (let at = 0; at < units.length; at += UNIT_FIELDS) lastUnits[units[at + 1]] = at;
  for (let at = 0, start = 0; at < units.length; start = units[at], at += UNIT_FIELDS) {
    const [content, stream, line] = [bytes.subarray(start, units[at]), units[at + 1], units[at + 2]];
    const [prologue, offset] = [prologues[units[at + 3]], units[at + 4]];
    const add = (quad: Quad, quadLine: number): void => assembly.add(quad, stream, quadLine);
    const read = (readers[stream] ??= trigReader(`s${stream}`, prologue, add));
    const isText = isAllUtf8 || isUtf8(content);
    if (!isText || read(content.toString(), line, countBytes(content, 10), offset, at === lastUnits[stream])) {
      readers[stream] = undefined;
      assembly.discard();
      salvage({ content, line, offset, prologue, time: 0 }, stream, assembly);
    }
    assembly.settle();
  }
  return assembly.finish();
}

/** Reads a unit that has a fault statement by statement, so that the fault costs no more than its own. */
function salvage(unit: Unit<Buffer>, stream: number, assembly: Assembly): void {
  const { content, offset = 0 } = unit;
  const scanner = new StatementScanner();
  const bytes = Buffer.concat([content, Buffer.from('\n')]);
  let directives = unit.prologue ?? '';
  for (let start = 0, line = unit.line; start < content.length;) {
    const found = scanner.next(bytes, start);
    const statement = content.subarray(start, found < 0 ? content.length : found);
    const lines = countBytes(statement, 10);
    const quads: [Quad, number][] = [];
    const read = trigReader(`s${stream}`, directives, (quad, quadLine) => quads.push([quad, quadLine]));
    const fault = isUtf8(statement)
      ? read(statement.toString(), line, lines, offset + start, true)
      : { line: line + lines, problem: `this ${NOT_UTF8}` };
    if (fault) assembly.addFault(fault.problem, stream, fault.line);
    else if (found >= 0 && scanner.kind === 'directive')
      directives += `${content.toString('utf8', scanner.nameStart, scanner.nameEnd).replaceAll(/[\r\n]/g, ' ')} `;
    else for (const [quad, quadLine] of quads) assembly.add(quad, stream, quadLine);
    start += statement.length;
    line += lines;
  }
}

export function addRdfFormats(): void {
  addFormat('elements', { hasHeader: true, open: (input) => new ElementRows(input as ElementsInput) });
  addFormat('trig', { hasHeader: true, open: (input) => new ElementRows(parseUnits(input as TrigInput)) });
}
