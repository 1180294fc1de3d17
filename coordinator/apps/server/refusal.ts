import { ManyworldsError } from '../../../protocol/errors.ts';

type Status = 400 | 401 | 403 | 404 | 409 | 413 | 415 | 422 | 429;

/** A request that has had no effect, and why. */
export class Refusal extends ManyworldsError {
  readonly status: Status;

  constructor(status: Status, message: string) {
    super(message);
    this.status = status;
  }
}
