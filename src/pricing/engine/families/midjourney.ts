import { type Family, isGatewayBlank } from "./family.js";

const BLANK = "[\\t\\n\\f\\r ]";
const RUN = "[^\\t\\n\\f\\r ]+";
const WHOLE = "(?![a-z0-9_])";

/** Flags that do not count as a prompt, in the order in which the gateway deletes them. It folds U+017F to `s`. */
const PASSES = [
  `(?:version|v)${BLANK}*${RUN}|niji${WHOLE}(?:${BLANK}+\\d+${WHOLE})?`,
  `(?:fast|turbo|draft|relax)${WHOLE}`,
  `(?:stop|cref|cw|repeat|r|personalize|p)${WHOLE}(?:${BLANK}+${RUN})?`,
  `(?:stealth|public)${WHOLE}`,
].map((flags) => new RegExp(`(?<!${BLANK})${BLANK}*--(?:${flags.replaceAll("s", "[sſ]")})`, "gi"));

/** Some edits run, and bill, at `fast` speed unless they have a prompt. */
export const midjourney: Family = {
  models: /^mj-/,
  derive: ({ input: { prompt } }) => ({
    prompt_present:
      typeof prompt === "string" &&
      !isGatewayBlank(PASSES.reduce((text, flags) => text.replace(flags, ""), prompt)),
  }),
};
