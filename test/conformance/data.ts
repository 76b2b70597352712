import { existsSync, readFileSync } from "node:fs";

// The captured rules, cases and files are not part of this repository, and are read where they lie.
export const DATA = new URL("../../../shared/data/", import.meta.url);
if (!existsSync(new URL("pricing-rules/", DATA)))
  throw new Error(
    "The conformance tests need the captured data in ../shared/data, beside the checkout.",
  );

export const read = (name) => readFileSync(new URL(name, DATA), "utf8");
