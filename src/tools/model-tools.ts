import { modelNameSchema } from "../catalog/resolve-model.js";
import type { EvoLink } from "../client/client.js";
import { formatUsd } from "../core/money.js";
import { docsShape, recommendShape, searchShape } from "../models/search.js";
import type { ModelSummary } from "../models/summary.js";
import { defineTool, reply, type Tool } from "./tool.js";

export const MODEL_HELP = "A model's id or alias, from search_models.";

export function modelTools({ models }: EvoLink): Tool[] {
  return [
    defineTool({
      name: "search_models",
      title: "Search models",
      description:
        "Free. Lists the image, video and audio models that this account can use. A starting price is a unit rate, not what a task costs.",
      shape: searchShape,
      help: {
        type: "What the model makes.",
        query: "Words of a name, family or operation; all must match.",
        limit: "Models on a page.",
        page: "From 1.",
      },
      gives: "models:array total_matches:integer page:integer next_page:integer|null",
      run: async (args, options) => {
        const result = await models.search(args, options);
        const more = result.next_page && `More on page ${result.next_page}.`;
        return reply(
          [`${result.total_matches} models match.`, ...result.models.map(describe), more || ""],
          result,
        );
      },
    }),
    defineTool({
      name: "recommend_models",
      title: "Recommend models",
      description:
        "Free. Suggests documented models for a job, with reasons. If none fits, tell the user; do not drop a reference that they need.",
      shape: recommendShape,
      help: {
        type: "What to make.",
        query: "Words that must all match.",
        references: "Kinds of file that the model must take.",
        limit: "How many.",
      },
      gives: "models:array",
      run: async (args, options) => {
        const result = await models.recommend(args, options);
        const lines = result.models.map((model) => `${describe(model)} ${model.reasons.join(" ")}`);
        return reply(lines.length > 0 ? lines : ["No documented model fits."], result);
      },
    }),
    defineTool({
      name: "search_docs",
      title: "Search model references",
      description:
        "Free. Finds models by what their parameters do, in the bundled references. It does not cover accounts or billing.",
      shape: docsShape,
      help: {
        query: "Words that must all match.",
        type: "What the model makes.",
        limit: "How many.",
      },
      gives: "documents:array total_matches:integer",
      run: async (args, options) => {
        const result = await models.searchDocs(args, options);
        const lines = result.documents.map(
          ({ model, title, parameters }) =>
            `- ${model} (${title}) ${parameters.map(({ name }) => name).join(", ")}`,
        );
        return reply([`${result.total_matches} references match.`, ...lines], result);
      },
    }),
    defineTool({
      name: "get_model",
      title: "Describe a model",
      description:
        "Free. Gives a model's input schema, an example, its unit prices and the usage that its price needs. Read it before writing an input.",
      shape: { model: modelNameSchema },
      help: { model: MODEL_HELP },
      gives:
        "model:string input_schema:object|null input_rules:array example:object|null prices:array",
      run: async ({ model }, options) => {
        const result = await models.get(model, options);
        const { input_schema, example, billing_usage, available } = result;
        const lines = [
          describe(result),
          available === false && "It is not available to this account now.",
          input_schema && `Input schema: ${JSON.stringify(input_schema)}`,
          result.input_rules.length > 0 &&
            `Rules between its parameters: ${JSON.stringify(result.input_rules)}`,
          example && `Example: ${JSON.stringify(example)}`,
          ...billing_usage.map(({ name, help }) => `The price may need ${name}. ${help}`),
        ];
        return reply(lines, { model: result.id, ...result });
      },
    }),
  ];
}

function describe({ id, type, title, starting_price: price }: ModelSummary): string {
  return `- ${id} (${title}, ${type}): ${price ? `from ${formatUsd(price.rate)} per ${price.unit}` : "price unknown"}.`;
}
