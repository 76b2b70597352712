// Holds the bundled references against EvoLink's OpenAPI documents:
// npm run references -- <folder, or address of llms.txt> [--write] [--data <folder of references>]
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { messageOf } from "../../src/core/errors.js";
import { ALSO_WITHOUT_BETA, writeInputTypes } from "../input-types.js";
import { toReferences } from "./convert.js";
import { readReferences, writeReferences } from "./data-files.js";
import { mergeReference } from "./merge.js";
import { readDocuments } from "./read-documents.js";

const BUNDLED = fileURLToPath(new URL("../../src/catalog/data", import.meta.url));

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { write: { type: "boolean" }, data: { type: "string", default: BUNDLED } },
  });
  const [where] = positionals;
  if (!where || positionals.length > 1)
    throw new Error("Give one folder of OpenAPI documents, or the address of the manual's index.");

  const { sources, problems } = await readDocuments(where);
  const references = readReferences(values.data);
  const stated = toReferences(sources);
  const lines: string[] = [];
  for (const model of stated) {
    const report = (line: string): number => lines.push(`${model.id}: ${line}`);
    const names = [
      model.id.toLowerCase(),
      ...[`${model.id}-beta`].filter((id) => ALSO_WITHOUT_BETA.test(id)),
    ];
    const at = references.findIndex(({ id }) => names.includes(id.toLowerCase()));
    const ours = references[at];
    if (ours) references[at] = mergeReference(ours, model, report);
    else {
      references.push(model);
      report(
        `new model, with ${Object.keys(model.params).join(", ")}. Its labels must be added by reading its page.`,
      );
    }
  }
  for (const line of lines.sort()) console.log(line);
  console.log(`${stated.length} models read, ${lines.length} differences.`);
  for (const problem of problems) console.error(`Not read: ${problem}`);
  if (problems.length > 0) process.exitCode = 1;
  if (!values.write) return;
  writeReferences(values.data, references);
  writeInputTypes(readReferences(values.data), `${values.data}/../inputs.generated.ts`);
}

await main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 2;
});
