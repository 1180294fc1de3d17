/** How to reach a broker. Secrets go to the NATS client and nowhere else: messages show only hosts and ports. */
import { unescape } from 'node:querystring';
import { UsageError } from '../../../protocol/errors.ts';

/** Each PEM is given as text, or as the path of a file. */
export interface TlsOptions {
  readonly ca?: string;
  readonly caFile?: string;
  readonly cert?: string;
  readonly certFile?: string;
  readonly key?: string;
  readonly keyFile?: string;
  readonly handshakeFirst?: boolean;
}

/** What is not given here, or in the URL, is taken from the variables that NATS's own command line reads. */
export interface Credentials {
  readonly user?: string | undefined;
  readonly pass?: string | undefined;
  readonly token?: string | undefined;
  /** The path of a `.creds` file. */
  readonly creds?: string | undefined;
  /** The path of a file with an NKey's seed. */
  readonly nkey?: string | undefined;
  readonly tls?: TlsOptions | undefined;
}

export type Access = Credentials & { readonly servers: string[] };

function urlFrom(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `nats://${text}`);
  // A password with a slash in it would be taken for a host and a path.
  const isBare = url?.hostname && /^\/?$/.test(url.pathname + url.search + url.hash);
  if (isBare && ['nats:', 'tls:'].includes(url.protocol)) return url;
  throw new UsageError(
    "A broker's address is like nats://host:4222 or tls://host:4222, with commas between several. " +
      'Percent-encode a password in the first, or put that in NATS_PASSWORD.',
  );
}

export function accessFrom(address: string, given: Credentials): Access {
  const variable = (name: string): string | undefined => process.env[`NATS_${name}`] || undefined;
  // A comma before the first @ may be part of a password, which must not be taken for a host.
  const urls = (/^[^@]*,.*@/.test(address) ? [''] : address.split(',')).map((text) => urlFrom(text.trim()));
  const [name, password] = [urls[0].username, urls[0].password].map((part) => unescape(part) || undefined);
  const pass = given.pass ?? password ?? variable('PASSWORD');
  const files = { caFile: variable('CA'), certFile: variable('CERT'), keyFile: variable('KEY') };
  const needsTls = urls.some(({ protocol }) => protocol === 'tls:') || Object.values(files).some(Boolean);
  return {
    servers: urls.map(({ hostname, port }) => `${hostname}:${port || 4222}`),
    user: given.user ?? (pass === undefined ? undefined : name) ?? variable('USER'),
    pass,
    token: given.token ?? (pass === undefined ? name : undefined) ?? variable('TOKEN'),
    creds: given.creds ?? variable('CREDS'),
    nkey: given.nkey ?? variable('NKEY'),
    tls: given.tls ?? (needsTls ? files : undefined),
  };
}
