/**
 * A row's marks: one bit for each component whose type and single-row conditions it meets, and the flags below.
 * They are part of the stored format.
 */
export const MAX_COMPONENTS = 27;

/** On every row, for the strategies under which any row is in the way. */
export const PRESENT = 1 << 27;

/** The row is an alternative to the one before it, and has the same key. */
export const ALTERNATIVE = 1 << 28;

/** Matches that end at this row are answered elsewhere, or have been already. */
export const MUTE = 1 << 29;
