import { sizeOf } from '../../protocol/columns/codec.ts';
import type { Checkpoint } from '../checkpoint/checkpoint.ts';
import type { EventLog } from '../checkpoint/journal.ts';
import type { SavedState } from '../checkpoint/saved-state.ts';
import type { AnswerReader } from './answer-reader.ts';
import type { Attempt } from './attempt.ts';
import type { Outbox } from './outbox.ts';

/** Checkpoints are spaced so that taking them is at most about this share of the time, however large the state. */
const MOST_SHARE = 0.05;
/** Beyond this, an optimistic attempt stops saving the answers that it holds, and a restart goes back further. */
const MOST_HELD_BYTES = 32 << 20;

/** About what encoding, checksumming and writing manage. */
const SAVED_BYTES_A_MS = 500_000;

/**
 * Takes checkpoints, and knows the latest. One is good for a worker's death at once. It is saved only when
 * the reader has had all the answers before it, so that a restart may repeat an answer, but never lacks one.
 */
export class Checkpointer {
  latest: Checkpoint | undefined;
  /** Filled in as the reader passes the latest checkpoint. */
  #receipt: { answers: number };
  readonly #outbox: Outbox;
  readonly #reader: AnswerReader;
  readonly #store: SavedState | undefined;
  #isTaking = false;
  #unsaved = 0;
  #notBefore = 0;

  constructor(outbox: Outbox, reader: AnswerReader, store: SavedState | undefined) {
    this.#outbox = outbox;
    this.#reader = reader;
    this.#store = store;
    this.latest = store?.resumed;
    this.#receipt = { answers: store?.resumed?.answers ?? 0 };
  }

  /** Goes back to the start of the input. */
  reset({ schemas, pace, fences }: Pick<Checkpoint, 'schemas' | 'pace' | 'fences'>): void {
    this.latest = { schemas, pace, fences, held: [], isFinished: false };
    this.#receipt = { answers: 0 };
  }

  /** Makes the outbox as it was at the latest checkpoint, for an attempt that starts from there. */
  rewind(): void {
    const { pace, held } = this.latest as Checkpoint;
    const receipt = this.#receipt;
    if (pace === 'optimistic' || this.#outbox.isHeld) {
      this.#outbox.clear();
      this.#unsaved = 0;
    }
    this.#outbox.isHeld = pace === 'optimistic';
    this.#outbox.mark(async () => this.#reader.rewindTo(receipt.answers));
    for (const chunks of held) this.#outbox.put(chunks);
  }

  /** Takes one, unless it is too soon, nothing has happened, or the last is still waiting for the reader. */
  async takeIfDue(attempt: Attempt, log: EventLog | undefined): Promise<void> {
    const isNew = attempt.isReady && attempt.position > (this.latest?.attempt?.position ?? 0);
    if (this.#isTaking || this.#unsaved > 0 || performance.now() < this.#notBefore || !isNew) return;
    this.#isTaking = true;
    await this.take(attempt, false).finally(() => (this.#isTaking = false));
    if (!this.#store) log?.trim(this.latest?.attempt?.replayFrom ?? 0);
  }

  async take(attempt: Attempt, isFinished: boolean): Promise<void> {
    const outbox = this.#outbox;
    let saved: Promise<void> | undefined;
    await attempt.atRest(async () => {
      const held = outbox.isHeld ? outbox.contents(MOST_HELD_BYTES) : [];
      const state = held && (await attempt.save(isFinished));
      // An attempt may be lost just as its snapshots arrive, and its successor has then chosen where to start.
      if (!state || !attempt.isReady) return;
      const { schemas, pace, fences } = this.latest as Checkpoint;
      const checkpoint = (this.latest = { schemas, pace, fences, attempt: state, held, isFinished });
      const cost =
        attempt.snapshotMilliseconds + (this.#store ? sizeOf([state.keyGroups, held]) / SAVED_BYTES_A_MS : 0);
      this.#notBefore = performance.now() + cost / MOST_SHARE;
      // Answers that are held have not been read, so there is nothing to wait for.
      if (!outbox.isHeld) this.#afterAnswers(checkpoint);
      else saved = this.#store?.save({ ...checkpoint, answers: 0, lateBytes: this.#store.lateBytes });
    });
    await saved;
  }

  #afterAnswers(checkpoint: Checkpoint): void {
    const reader = this.#reader;
    const store = this.#store;
    const receipt = (this.#receipt = { answers: 0 });
    const unsaved = store && { ...checkpoint, lateBytes: store.lateBytes };
    if (unsaved) this.#unsaved++;
    this.#outbox.mark(async () => {
      receipt.answers = reader.count;
      if (!unsaved) return;
      // After a worker's death, the reader may have had answers that are later than this checkpoint.
      if (!reader.isAhead) await store.save({ ...unsaved, ...receipt, reader: await reader.secure() });
      this.#unsaved--;
    });
  }
}
