const [NEWLINE, RETURN, SPACE, QUOTE, BACKSLASH, COMMA] = Buffer.from('\n\r "\\,');
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('[]{}');

/** Rewrites a JSON array, piece by piece and in place, as one element a line. */
export class ArrayUnwrapper {
  #depth = 0;
  #isInText = false;
  #isEscaped = false;

  /** False if the bytes so far stop short of the array's end. */
  get isClosed(): boolean {
    return this.#depth === 0;
  }

  rewrite(bytes: Uint8Array): void {
    let [depth, isInText, isEscaped] = [this.#depth, this.#isInText, this.#isEscaped];
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (isInText) {
        isInText = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (byte === QUOTE) isInText = true;
      else if (byte === NEWLINE || byte === RETURN) bytes[at] = SPACE;
      else if (byte === COMMA && depth === 1) bytes[at] = NEWLINE;
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST)
        bytes[at] = depth++ === 0 && byte === OPEN_LIST ? SPACE : byte;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST)
        bytes[at] = --depth === 0 && byte === CLOSE_LIST ? NEWLINE : byte;
    }
    [this.#depth, this.#isInText, this.#isEscaped] = [depth, isInText, isEscaped];
  }
}
