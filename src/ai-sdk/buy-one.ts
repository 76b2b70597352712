import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import { InvalidInputError, invalid, type Problem } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { defined } from "../core/json.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { generationSchema } from "../purchase/request.js";
import { runRouted, submitRouted } from "../router/create-router.js";
import type { RouterJob } from "../router/job.js";
import { findReference } from "../router/plan.js";
import { translate } from "../router/translate.js";
import type { RunOptions } from "../tasks/run.js";
import type { Task } from "../tasks/service/task.js";
import type { AiRequest } from "./options.js";
import { applyOptions } from "./options.js";
import type { AiWarning } from "./types.js";

/** One model's id, a list to fall back along, or `auto` for the cheapest that fits. */
export type ModelNames = string | readonly string[];

export interface Bought {
  task_id: string;
  model: string;
  client_request_id: string;
  warnings: AiWarning[];
  /** Absent if it was only submitted. */
  task?: Task;
}

const { client_request_id, max_cost_usd, budgets, metadata, media_seconds, pricing_parameters } =
  generationSchema.shape;
export const optionsSchema = z.strictObject({
  client_request_id,
  max_cost_usd,
  budgets,
  metadata,
  media_seconds,
  pricing_parameters,
  input: z.optional(inputSchema),
});

type Settings = z.output<typeof optionsSchema> & {
  client_request_id: string;
  callback_url?: string;
};

/** Buys one of a call's results. */
export async function buyOne(
  client: EvoLink,
  models: ModelNames,
  asked: AiRequest,
  { input: own, ...settings }: Settings,
  options: RunOptions,
  mode: "run" | "submit",
): Promise<Bought> {
  const { client_request_id } = settings;
  if (!isRouted(models)) {
    const { base, input, warnings, faults } = inputFor(client, models, asked);
    if (typeof base === "string") throw invalid("prompt", `${models} cannot take it. ${base}`);
    refuse(faults);
    const request = {
      ...settings,
      model: models,
      type: asked.type,
      input: { ...base, ...input, ...own },
    };
    const result = await client.tasks[mode](request, options);
    const ids = "id" in result ? { task_id: result.id, task: result } : { task_id: result.task_id };
    return {
      ...ids,
      model: models,
      client_request_id,
      warnings: [...warnings, ...result.warnings.map(toWarning)],
    };
  }

  const { job, warningsOf } = toJob(client, models, asked, own);
  const routed = await (mode === "run" ? runRouted : submitRouted)(
    client,
    { ...defined(settings), ...job } as RouterJob,
    options,
  );
  const result =
    "task" in routed
      ? { ...routed.task, task_id: routed.task.id, task: routed.task }
      : { ...routed, task: undefined };
  const warnings = [...warningsOf(routed.model), ...result.warnings.map(toWarning)];
  return {
    task_id: result.task_id,
    task: result.task,
    model: routed.model,
    client_request_id,
    warnings,
  };
}

export function isRouted(models: ModelNames): models is "auto" | readonly string[] {
  return typeof models !== "string" || models === "auto";
}

/** With `auto`, the options choose the model. With a list, each model gets those that it takes. */
function toJob(
  client: EvoLink,
  models: ModelNames,
  asked: AiRequest,
  own: object | undefined,
): { job: object; warningsOf: (model: string) => AiWarning[] } {
  const { type, content, options } = asked;
  if (typeof models !== "string") {
    const all = models.map((model) => ({ model, ...inputFor(client, model, asked) }));
    const able = all.filter(({ faults }) => faults.length === 0);
    if (able.length === 0) refuse(all.flatMap(({ faults }) => faults));
    const choices = able.map(({ model, input }) => ({ model, input: { ...input, ...own } }));
    return {
      job: { type, input: content, models: choices },
      warningsOf: (model) => inputFor(client, model, asked).warnings,
    };
  }
  if (own)
    throw invalid(
      "providerOptions.evolink.input",
      'Belongs to one model, so it cannot go with "auto".',
    );
  const neutral = options.flatMap(({ field, value, isImplied }) =>
    field && !(isImplied && value === "16:9") ? [[field, value]] : [],
  );
  const { warnings, faults } = applyOptions(
    undefined,
    "auto",
    {},
    options.filter(({ field }) => !field),
  );
  refuse(faults);
  return {
    job: { type, input: { ...content, ...Object.fromEntries(neutral) } },
    warningsOf: () => warnings,
  };
}

/** `base` holds the prompt and the files in the model's words, or says why it cannot take them. */
function inputFor(
  client: EvoLink,
  model: string,
  { content, options }: AiRequest,
): { base: JsonObject | string } & ReturnType<typeof applyOptions> {
  const reference = findReference(client.models.references(), model);
  const hasFiles = Object.keys(content).some((field) => field !== "prompt");
  // The caller has named the model, so the router's rules for choosing one do not apply.
  const translation = reference
    ? translate({ ...reference, routing: { ...reference.routing, rules: [] } }, content)
    : { reason: "It has no reference." };
  // A model that the router does not know still takes a prompt, beside its own `input`.
  const plain = hasFiles && "reason" in translation ? translation.reason : content;
  const base = "input" in translation ? translation.input : plain;
  const json = typeof base === "string" ? {} : JSON.parse(JSON.stringify(base));
  return { base, ...applyOptions(reference, model, json, options) };
}

function refuse(faults: Problem[]): void {
  if (faults.length > 0)
    throw new InvalidInputError(faults, {
      next_step:
        "Leave the option out, or choose a model that takes it. A model's own parameters go in providerOptions.evolink.input.",
    });
}

function toWarning(message: string): AiWarning {
  return { type: "other", message };
}
