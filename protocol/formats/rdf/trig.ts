/** Reads TriG and N-Quads, and so Turtle and N-Triples, with N3.js. */
import type { BaseQuad } from '@rdfjs/types';
import { isUtf8 } from 'node:buffer';
import { EventEmitter } from 'node:events';
import { DataFactory, Parser } from 'n3';
import { addFormat } from '../input.ts';
import { bufferFrom, countBytes } from '../values/rows.ts';
import { NOT_UTF8 } from '../values/values.ts';
import { Assembly, type Quad } from './assembly.ts';
import type { Unit } from './cutting.ts';
import { ElementRows, type ElementsInput } from './elements.ts';
import { StatementScanner } from './statements.ts';

export interface SyntaxFault {
  readonly line: number;
  readonly problem: string;
}

/** One parser, fed piece by piece, which has finished with each piece when `read` returns. */
export class TrigReader {
  /** Blank nodes without a label get this and a count, so that their names do not depend on who reads them. */
  stem = 0;
  readonly #input = new EventEmitter();
  #unlabelled = 0;
  /** The parser's own count of lines, now and at the start of the piece; and the piece's line in its file. */
  #line = 1;
  #pieceLine = 1;
  #firstLine = 1;
  #fault: SyntaxFault | undefined;

  /** `scope` keeps this document's blank nodes apart from those of others. */
  constructor(scope: string, prologue: string, onQuad: (quad: Quad, line: number) => void) {
    const blankNode = (label?: string) => DataFactory.blankNode(label ?? `${scope}n${this.stem}_${this.#unlabelled++}`);
    const lineInFile = (line: number): number => line - this.#pieceLine + this.#firstLine;
    // N3.js puts the reifier of a nested `<< << … >> … >>` in the default graph. It belongs in that of the outermost.
    let depth = 0;
    const nested: BaseQuad[] = [];
    const give = (quad: BaseQuad, line: number): void => {
      if (depth > 0) return void nested.push(quad);
      if (nested.length > 0) {
        for (const { subject, predicate, object } of nested.splice(0))
          onQuad({ subject, predicate, object, graph: quad.graph }, line);
      }
      return onQuad(quad, line);
    };
    const callbacks = {
      onToken: ({ type, line }: { type: string; line: number }) => {
        this.#line = line;
        depth += +(type === '<<') - +(type === '>>');
      },
      onQuad: (error: (Error & { context?: { line: number } }) | null, quad: BaseQuad | null) => {
        if (quad) give(quad, lineInFile(this.#line));
        if (!error) return;
        const problem = error.message.replace(/ on line \d+\.$/, '').slice(0, 200);
        this.#fault ??= { line: lineInFile(error.context?.line ?? this.#line), problem };
      },
    };
    new Parser({ blankNodePrefix: `${scope}_`, factory: { ...DataFactory, blankNode } }).parse(
      this.#input as never,
      callbacks as never,
    );
    this.#input.emit('data', `${prologue} `);
  }

  /** After a fault, the reader is of no more use. */
  read(text: string, firstLine: number, lines: number, isLast: boolean): SyntaxFault | undefined {
    [this.#firstLine, this.#unlabelled] = [firstLine, 0];
    this.#input.emit('data', `${text}\n`);
    if (isLast) this.#input.emit('end');
    this.#pieceLine += lines + 1;
    return this.#fault && { ...this.#fault, line: Math.min(this.#fault.line, firstLine + lines) };
  }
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
  const prologues = new Map<string, number>();
  let end = 0;
  units.forEach(([stream, { content, line, prologue = '', offset = 0 }], at) => {
    bytes.set(content, end);
    if (!prologues.has(prologue)) prologues.set(prologue, prologues.size);
    const values = [(end += content.length), stream, line, prologues.get(prologue) ?? 0, offset];
    for (let field = 0; field < UNIT_FIELDS; field++) fields[UNIT_FIELDS * at + field] = values[field];
  });
  return { format: 'trig', bytes, streams, prologues: [...prologues.keys()], units: fields };
}

function parseUnits({ bytes: all, streams, prologues, units }: TrigInput): ElementsInput {
  const bytes = bufferFrom(all);
  const isAllUtf8 = isUtf8(bytes);
  const assembly = new Assembly(streams);
  const readers: (TrigReader | undefined)[] = [];
  const lastUnits: number[] = [];
  for (let at = 0; at < units.length; at += UNIT_FIELDS) lastUnits[units[at + 1]] = at;
  for (let at = 0, start = 0; at < units.length; start = units[at], at += UNIT_FIELDS) {
    const [end, stream, line, prologue, offset] = [
      units[at],
      units[at + 1],
      units[at + 2],
      units[at + 3],
      units[at + 4],
    ];
    const content = bytes.subarray(start, end);
    const add = (quad: Quad, quadLine: number): void => assembly.add(quad, stream, quadLine);
    const reader = (readers[stream] ??= new TrigReader(`s${stream}`, prologues[prologue], add));
    reader.stem = offset;
    const isText = isAllUtf8 || isUtf8(content);
    if (!isText || reader.read(content.toString(), line, countBytes(content, 10), at === lastUnits[stream])) {
      readers[stream] = undefined;
      assembly.discard();
      salvage({ content, line, offset, prologue: prologues[prologue], time: 0 }, stream, assembly);
    }
    assembly.settle();
  }
  return assembly.finish();
}

/** Reads a unit that has a fault statement by statement, so that the fault costs no more than its own. */
function salvage(
  { content, line: firstLine, offset = 0, prologue = '' }: Unit<Buffer>,
  stream: number,
  assembly: Assembly,
): void {
  const scanner = new StatementScanner();
  const bytes = Buffer.concat([content, Buffer.from('\n')]);
  let directives = prologue;
  for (let start = 0, line = firstLine; start < content.length;) {
    const found = scanner.next(bytes, start);
    const statement = content.subarray(start, found < 0 ? content.length : found);
    const lines = countBytes(statement, 10);
    const quads: [Quad, number][] = [];
    const reader = new TrigReader(`s${stream}`, directives, (...read) => quads.push(read));
    reader.stem = offset + start;
    const fault = isUtf8(statement)
      ? reader.read(statement.toString(), line, lines, true)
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
