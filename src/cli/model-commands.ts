import type { Command } from "commander";
import {
  formatUsd,
  getModelReference,
  type ModelSummary,
  type ParameterReference,
} from "evolink-sdk";
import { createRouter, type RouterJob } from "evolink-sdk/router";
import { connect } from "./connect.js";
import { type Flags, inputOf, usageOf, withInput } from "./flags.js";
import { EXIT, print } from "./output.js";
import { openFiles } from "./parameters.js";
import { UsageError } from "./read-json.js";

const TYPE = ["-t, --type <type>", "image, video or audio"] as const;
const [TEXT, NUMBER, FILE] = [
  { type: "string" },
  { type: "number" },
  { type: "string", reference: "image" },
] as const;
const FILES = { ...FILE, type: "array" };

/** The router's input, so that `--set` can type its values and find its files. */
const NEUTRAL: ParameterReference = {
  properties: {
    prompt: TEXT,
    negative_prompt: TEXT,
    aspect_ratio: TEXT,
    resolution: TEXT,
    seed: NUMBER,
    duration: NUMBER,
    n: NUMBER,
    generate_audio: { type: "boolean" },
    first_frame: FILE,
    last_frame: FILE,
    mask: FILE,
    reference_images: FILES,
    reference_videos: FILES,
    reference_audio: FILES,
  },
};

export function addModelCommands(program: Command): void {
  const models = program.command("models").description("search, show and recommend models");

  models
    .command("search [words...]", { isDefault: true })
    .description("search the models")
    .option(...TYPE)
    .action(async (words: string[], { type }) => {
      const found = await (await connect()).models.search({
        query: words.join(" "),
        type,
        limit: 50,
      });
      const lines = found.models.map(describeModel);
      print(
        found,
        ...lines,
        `${lines.length} of ${found.total_matches} matches.`,
        ...found.warnings,
      );
    });

  models
    .command("show <model>")
    .description("show a model's parameters, an example and its prices")
    .action(async (model: string) => {
      const found = await (await connect()).models.get(model);
      const parameters = Object.entries(Object(found.input_schema?.properties)).map(
        ([name, schema]) => `  ${name}: ${JSON.stringify(schema)}`,
      );
      print(
        found,
        describeModel(found),
        ...parameters,
        `Example: ${JSON.stringify(found.example)}`,
        ...found.warnings,
      );
    });

  models
    .command("schema <model>")
    .description("print the JSON Schema of a model's input")
    .action(async (model: string) => {
      const { id, input_schema } = await (await connect()).models.get(model);
      if (!input_schema)
        throw new UsageError(`${id} has no reference, so its schema is not known.`);
      print(input_schema, JSON.stringify(input_schema, null, 2));
    });

  models
    .command("recommend [words...]")
    .description("suggest models for a job")
    .requiredOption(...TYPE)
    .option("-r, --references <kinds>", "kinds of file that it must take, such as image,audio")
    .action(async (words: string[], { type, references }) => {
      const found = await (await connect()).models.recommend({
        query: words.join(" "),
        type,
        references: references?.split(","),
      });
      const lines = found.models.map(
        (model) => `${describeModel(model)}  ${model.reasons.join(" ")}`,
      );
      print(found, ...(lines.length > 0 ? lines : ["No documented model fits."]));
    });

  program
    .command("docs")
    .description("search the models' references")
    .command("search <words...>")
    .description("find models by what their parameters do")
    .option(...TYPE)
    .action(async (words: string[], { type }) => {
      const found = await (await connect()).models.searchDocs({
        query: words.join(" "),
        type,
        limit: 20,
      });
      const lines = found.documents.map(
        ({ model, parameters }) => `${model}  ${parameters.map(({ name }) => name).join(", ")}`,
      );
      print(found, ...lines, `${lines.length} of ${found.total_matches} matches.`);
    });

  withInput(program.command("compare [models...]"))
    .description("price one job on many models, with the router's input; free")
    .option("-t, --type <type>", "image or video")
    .option("--at-least", "allow a longer duration or a higher resolution")
    .option("--media-seconds <seconds>", "the length of clips that cannot be measured")
    .action(compare);
}

async function compare(
  models: string[],
  flags: Flags & { type?: string; atLeast?: boolean },
): Promise<void> {
  const type = flags.type ?? getModelReference(models[0] ?? "")?.kind;
  if (!type) throw new UsageError("Give --type image or --type video, or name the models.");
  const input = await openFiles(inputOf(NEUTRAL, flags));
  const job = {
    type,
    input,
    models: models.length > 0 ? models : undefined,
    fit: flags.atLeast ? "at_least" : "exact",
    ...usageOf(flags),
  };
  const plan = await createRouter(await connect()).plan(job as RouterJob);
  const ranked = plan.ranked.map(({ model, estimate, adjustments }) =>
    [
      estimate.total ? formatUsd(estimate.total) : "incomplete",
      model,
      ...adjustments.map(({ field, to }) => `${field} ${to}`),
    ].join("  "),
  );
  const isExplained = models.length > 0 || ranked.length === 0;
  const excluded = isExplained
    ? plan.excluded.map(({ model, reason }) => `${model}: ${reason}`)
    : [`${plan.excluded.length} others cannot do it; --json says why.`];
  if (ranked.length === 0) process.exitCode = EXIT.failed;
  print(plan, ...ranked, ...excluded);
}

function describeModel({ id, starting_price: price }: ModelSummary): string {
  return `${id}  ${price ? `from ${formatUsd(price.rate)} per ${price.unit}` : "price unknown"}`;
}
