// Writes the input types from the catalog's data. With --check, fails if they are stale instead.
import { readFileSync } from "node:fs";
import { loadReferences } from "../src/catalog/references.js";
import { inputTypes, writeInputTypes } from "./input-types.js";

const TARGET = new URL("../src/catalog/inputs.generated.ts", import.meta.url);
const references = [...loadReferences().values()];

if (!process.argv.includes("--check")) writeInputTypes(references, TARGET);
else if (readFileSync(TARGET, "utf8") !== inputTypes(references))
  throw new Error("The input types are stale. Run `npm run generate`.");
