import type { Family } from "./family.js";

/** Billed by the second, and the model chooses how many. */
export const seedAudio: Family = { models: /^doubao-seed-audio-1-0$/, mostSeconds: 120 };
