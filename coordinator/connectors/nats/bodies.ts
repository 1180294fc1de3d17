/** A message is a body, as in HTTP. Small ones are joined where that reads the same, so that a row need not be a batch. */
import type { JsMsg } from '@nats-io/jetstream';

/** The header that says which of an RSP-QL* query's streams a message belongs to. */
export const STREAM_HEADER = 'Manyworlds-Stream';

const MOST_BYTES = 1 << 20;
const NEWLINE = Buffer.from('\n');
const [OPEN_LIST, CLOSE_LIST] = [Buffer.from('['), Buffer.from(']')];

export interface Body {
  readonly messages: JsMsg[];
  readonly pieces: Uint8Array[];
}

interface Shape {
  /** Messages of one kind can be joined. One without a kind is a body by itself. */
  readonly kind?: string;
  /** The length of the header that it shares with the others. */
  readonly head?: number;
  readonly pieces: Uint8Array[];
}

const BYTE = { brace: 0x7b, newline: 0x0a, space: 0x20, quote: 0x22 };

/** A message may not come to rely on the prefixes of another. */
function rdfKindOf(data: Uint8Array, stream = ''): string {
  const text = Buffer.from(data).toString('latin1');
  const directives = text.match(/\b(prefix\s+[^\s<]{0,200}|base)\s*<[^\s<>]*>/gi);
  return `rdf ${stream} ${directives?.join() ?? ''}`;
}

function shapeOf({ data, headers }: JsMsg, isRdf: boolean): Shape {
  const lines = data.at(-1) === BYTE.newline ? [data] : [data, NEWLINE];
  if (isRdf) return { kind: rdfKindOf(data, headers?.get(STREAM_HEADER)), pieces: lines };
  if (data[0] === BYTE.brace) {
    const isIndented = data[1] < BYTE.space;
    return isIndented ? { pieces: [OPEN_LIST, data, CLOSE_LIST] } : { kind: 'json', pieces: lines };
  }
  const head = data.indexOf(BYTE.newline) + 1;
  const header = Buffer.from(data.subarray(0, head)).toString();
  // A quote that was never closed would swallow the next message.
  const isPlain = /^\p{L}[^\n]*[,;\t|]/u.test(header) && !header.includes('\0') && !data.includes(BYTE.quote);
  return isPlain ? { kind: `csv ${header}`, head, pieces: lines } : { pieces: [data] };
}

/** The same messages always make the same bodies. */
export function bodiesOf(messages: readonly JsMsg[], isRdf: boolean): Body[] {
  const bodies: Body[] = [];
  let [kind, bytes]: [string | undefined, number] = [undefined, 0];
  for (const message of messages) {
    if (message.data.length === 0) continue;
    const shape = shapeOf(message, isRdf);
    const last = bodies.at(-1);
    bytes += message.data.length;
    if (last && shape.kind !== undefined && shape.kind === kind && bytes <= MOST_BYTES) {
      last.messages.push(message);
      last.pieces.push(shape.pieces[0].subarray(shape.head), ...shape.pieces.slice(1));
    } else {
      bodies.push({ messages: [message], pieces: shape.pieces });
      [kind, bytes] = [shape.kind, message.data.length];
    }
  }
  return bodies;
}
