import type { Clock } from "../core/clock.js";
import { invalid } from "../core/errors.js";

// With `maxImagesPerCall` or `maxVideosPerCall`, the AI SDK makes several calls that are exactly alike.
// Each would have the whole cap, and under one id or seed they would give the same result.

/** The calls that have just begun. `marks` is what the parts of one call have in common. */
const begun = new Set<{ marks: unknown[]; parts: number }>();

/** Throws if a call with the very same `marks` begins within `waitMs` of this one. */
export async function refuseSplit(clock: Clock, marks: unknown[], waitMs: number): Promise<void> {
  const isAlike = (other: { marks: unknown[] }): boolean =>
    other.marks.length === marks.length && marks.every((mark, at) => mark === other.marks[at]);
  const call = [...begun].find(isAlike) ?? { marks, parts: 0 };
  call.parts++;
  begun.add(call);
  await clock.sleep(waitMs);
  begun.delete(call);
  if (call.parts > 1)
    throw invalid(
      "maxImagesPerCall",
      "Cannot be combined with a cap, an id or a seed, and nor can maxVideosPerCall. Leave it out: the provider splits n itself.",
    );
}
