/** Who may ask, and how much they may send. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIPv4 } from 'node:net';
import { grouped, quoted } from '../../../protocol/errors.ts';
import type { Pieces } from '../../connectors/pieces.ts';
import { Refusal } from './refusal.ts';

const MOST_WAITING_BYTES = 256 << 20;
const MOST_WAITING_REQUESTS = 1024;

export const isLoopback = (host: string): boolean =>
  ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));

/**
 * Keeps out the pages of other sites, which a browser on this machine would otherwise let in. One that has pointed its
 * own name at this address shows in `Host`; with a token, any name will do, since such a page has no token.
 */
export function checkSite({ headers: { host = '', origin } }: IncomingMessage, hasToken: boolean): void {
  const own = URL.parse(`http://${host}`);
  if (!own || !(hasToken || isLoopback(own.hostname)))
    throw new Refusal(403, `The Host ${quoted(host)} is not this machine. To serve other names, set a token.`);
  if (origin !== undefined && URL.parse(origin)?.host !== host.toLowerCase())
    throw new Refusal(403, `A page from ${quoted(origin)} may not use this server.`);
}

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

export function checkToken({ headers: { authorization = '' } }: IncomingMessage, token: string): void {
  const given = /^Bearer +(.*)$/i.exec(authorization)?.[1] ?? '';
  if (!timingSafeEqual(digestOf(given), digestOf(token)))
    throw new Refusal(401, "Give this server's token, as Authorization: Bearer TOKEN.");
}

/** Bounds the memory that bodies hold, from their first byte until they have been dealt with. */
export class Intake {
  bytes = 0;
  requests = 0;
  /** How many were told to come back later. */
  refused = 0;

  async withBody<T>(request: IncomingMessage, most: number, work: (body: Pieces) => Promise<T>): Promise<T> {
    const { 'content-encoding': encoding = 'identity', 'content-length': length } = request.headers;
    if (encoding !== 'identity') throw new Refusal(415, `Send the body as it is, not as ${quoted(encoding)}.`);
    let held = 0;
    const hold = (size: number): void => {
      if (size > most) throw new Refusal(413, `This body may have at most ${grouped(most)} bytes. Send it in parts.`);
      if (size <= held && held > 0) return;
      if (this.bytes - held + size > MOST_WAITING_BYTES || this.requests > MOST_WAITING_REQUESTS) {
        this.refused++;
        throw new Refusal(429, 'The server is behind. Send this again in a second.');
      }
      this.bytes += size - held;
      held = size;
    };
    this.requests++;
    try {
      hold(Number(length ?? 0));
      const body: Buffer[] = [];
      let size = 0;
      for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        hold((size += piece.length));
        body.push(piece);
      }
      return await work(body);
    } finally {
      this.requests--;
      this.bytes -= held;
    }
  }
}
