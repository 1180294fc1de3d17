import { expect, test } from 'vitest';
import { Checkpointer } from '../../coordinator/runtime/checkpointer.ts';
import { Outbox } from '../../coordinator/runtime/outbox.ts';

// The next attempt starts from the checkpoint that stood at the loss, and the reader has to go back to the same one.
test.each([true, false])(
  'snapshots count only if their attempt is still there when they arrive: %s',
  async (isReady) => {
    const checkpointer = new Checkpointer(new Outbox(), { count: 0 }, undefined);
    checkpointer.reset({ schemas: [{ columns: [], isOpen: false }], pace: 'live' });
    const attempt = {
      isReady: true,
      snapshotMilliseconds: 0,
      atRest: (work) => work(),
      async save() {
        attempt.isReady = isReady;
        return { position: 7, keyGroups: [] };
      },
    };
    await checkpointer.take(attempt, false);
    expect(checkpointer.latest.attempt?.position).toBe(isReady ? 7 : undefined);
  },
);
