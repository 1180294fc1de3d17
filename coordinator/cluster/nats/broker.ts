import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { JetStreamApiError } from '@nats-io/jetstream';
import { AuthorizationError, PermissionViolationError } from '@nats-io/transport-node';
import { ManyworldsError, UsageError, errorFrom } from '../../../protocol/errors.ts';
import { STOPPED } from '../../contract/worker-pool.ts';
import { unlessAborted } from '../../waiting/gate.ts';
import { accessFrom, type Credentials } from './access.ts';
import { LinkLost, openLink, type Link } from './link.ts';

const RETRY_MS = 250;
/** For a broker that was started just before. */
const STARTING_MS = 2000;
/** JetStream's code for a broker whose servers have no leader just now. */
const UNAVAILABLE = 10008;

const FIXES = [
  [/resources|limit|maximum/, "Raise its or the stream's limits, or remove states that are done with."],
  [/ack policy|workqueue/, 'A subject cannot be read from a work-queue stream.'],
  [/stream not found/, "A stream that this query uses has been deleted: its subject's, or its state's."],
] as const;

/** Whether time may cure it. */
export function isOutage(error: Error): boolean {
  if (error instanceof JetStreamApiError) return error.code === UNAVAILABLE;
  if (error.cause instanceof PermissionViolationError) return false;
  return error instanceof LinkLost || /Timeout|Request|Connection|JetStreamNotEnabled/.test(error.name);
}

function unreachable(name: string, error: Error): Error {
  if (error instanceof ManyworldsError) return error;
  if (error instanceof AuthorizationError)
    return new UsageError(
      `The broker at ${name} does not accept these credentials. Give them in NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_CREDS or NATS_NKEY.`,
    );
  if (error.name === 'JetStreamNotEnabled' || error instanceof JetStreamApiError)
    return new UsageError(`The broker at ${name} has no JetStream for this account. Start it as nats-server -js.`);
  const fix = /certificate|tls|ssl/i.test(error.message)
    ? 'NATS_CA names the certificate to trust, and NATS_CERT and NATS_KEY your own.'
    : 'Is nats-server -js running there?';
  return new ManyworldsError(`Cannot reach the broker at ${name}: ${error.message}. ${fix}`);
}

/** A NATS server with JetStream, through one link after another. Its name is its hosts and ports. */
export type Broker = Awaited<ReturnType<typeof reachBroker>>;

/** One that cannot be reached now is an error. One that goes away later is waited for. */
export async function reachBroker(address: string, credentials: Credentials = {}) {
  const access = accessFrom(address, credentials);
  const name = access.servers.join(', ');
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const pause = (): Promise<void> => sleep(RETRY_MS, undefined, { signal: life.signal });
  let current = open(performance.now() + STARTING_MS);

  async function open(deadline: number): Promise<Link> {
    for (; ; await pause()) {
      try {
        const link = await openLink(access);
        if (life.signal.aborted) link.drop();
        return link;
      } catch (error) {
        const isFinal = error instanceof AuthorizationError || performance.now() > deadline;
        if (isFinal) throw unreachable(name, errorFrom(error));
      }
    }
  }

  async function reopen(): Promise<Link> {
    broker.isAway = true;
    await pause();
    return open(Infinity).finally(() => (broker.isAway = false));
  }

  /** Does `work` on one link after another until it is done, so it must do no harm twice. */
  async function persist<T>(work: (link: Link) => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      current = current.then((link) => (link.lost.aborted ? reopen() : link), reopen);
      const link = await unlessAborted(current, life.signal, signal);
      try {
        return await unlessAborted(link.gate.during(work(link)), life.signal, signal);
      } catch (thrown) {
        const error = errorFrom(thrown);
        if (life.signal.aborted || signal?.aborted || error instanceof ManyworldsError) throw error;
        if (!link.lost.aborted && !isOutage(error)) throw refusal(error);
        link.drop();
      }
    }
  }

  /** For tidying up, which is not worth waiting for a broker that has gone. */
  async function attempt(work: (link: Link) => Promise<unknown>): Promise<void> {
    const link = await Promise.race([current, sleep(0)]).catch(() => undefined);
    if (link && !link.lost.aborted)
      await Promise.race([link.gate.during(work(link)), sleep(1000, 0, { ref: false })]).catch(() => {});
  }

  function refusal(error: Error): Error {
    const [, fix = ''] = FIXES.find(([symptom]) => symptom.test(error.message)) ?? [];
    return new ManyworldsError(`The broker at ${name} refused: ${error.message}. ${fix}`.trim(), { cause: error });
  }

  function close(): void {
    life.abort(new ManyworldsError(STOPPED));
    current.then((link) => link.drop()).catch(() => {});
  }

  /** It `isAway` while something is waiting for it to come back. */
  const broker = { name, isAway: false, persist, attempt, refusal, close };
  await current;
  return broker;
}
