import * as z from "zod/mini";
import { scheduleBatch } from "../batch/index.js";
import type { EvoLink } from "../client.js";
import { integer, parseArguments } from "../core/arguments.js";
import { invalid, toEvoLinkError, withFields } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { defined } from "../core/json.js";
import { Exact } from "../core/money.js";
import type { CallOptions } from "../http/call.js";
import { inputSchema } from "../pricing/engine/checked-request.js";
import { generationSchema, newRequestId } from "../purchase/request.js";
import { createRouter } from "../router/create-router.js";
import type { RouterJob } from "../router/job.js";
import { findReference } from "../router/plan.js";
import { translate } from "../router/translate.js";
import type { Task } from "../service/task.js";
import type { AiCall, AiWarning } from "./types.js";
import type { Wishes } from "./wishes.js";
import { grantOptions } from "./wishes.js";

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

const MOST_RESULTS = 100;

const { client_request_id, max_cost_usd, budgets, metadata, media_seconds, pricing_parameters } =
  generationSchema.shape;
const optionsSchema = z.strictObject({
  client_request_id,
  max_cost_usd,
  budgets,
  metadata,
  media_seconds,
  pricing_parameters,
  input: z.optional(inputSchema),
});

type Settings = z.output<typeof optionsSchema> & { callback_url?: string };

/** Buys the `n` results of a call as `n` tasks, each under an id of its own that a repeat finds again. */
export async function buyAll(
  client: EvoLink,
  models: ModelNames,
  wishes: Wishes,
  call: AiCall & { webhookUrl?: string },
  mode: "run" | "submit",
): Promise<Bought[]> {
  const given = parseArguments(
    optionsSchema,
    call.providerOptions?.evolink ?? {},
    "providerOptions.evolink",
  );
  const n = parseArguments(integer(1, MOST_RESULTS), wishes.n, "n");
  const id =
    given.client_request_id ??
    new Headers(defined(call.headers ?? {}) as HeadersInit).get("idempotency-key") ??
    newRequestId();
  const share =
    given.max_cost_usd &&
    new Exact(given.max_cost_usd).div(n).toDecimalPlaces(30, Exact.ROUND_DOWN).toFixed();
  const outcomes = await scheduleBatch(
    Array.from({ length: n }),
    (_nothing, index) => {
      // The same seed would give the same result each time.
      const options = wishes.options.map((wish) =>
        wish.field === "seed" && wish.value !== undefined
          ? { ...wish, value: Number(wish.value) + index }
          : wish,
      );
      const settings = {
        ...given,
        max_cost_usd: share,
        callback_url: call.webhookUrl,
        client_request_id: index === 0 ? id : `${id}.n${index + 1}`,
      };
      return buyOne(
        client,
        models,
        { ...wishes, options },
        settings,
        { signal: call.abortSignal },
        mode,
      );
    },
    { startWindowMs: Number.POSITIVE_INFINITY, stopWhen: ({ status }) => status === "rejected" },
  );
  const bought = outcomes.flatMap((outcome) =>
    outcome.status === "fulfilled" ? outcome.value : [],
  );
  const errors = outcomes.flatMap((outcome) =>
    outcome.status === "rejected" ? toEvoLinkError(outcome.reason) : [],
  );
  const error = errors.find(({ charge }) => charge === "possible") ?? errors[0];
  if (!error) return bought;
  const task_ids = [...bought, ...errors].flatMap(({ task_id }) => task_id ?? []);
  throw withFields(error, {
    client_request_id: id,
    task_ids,
    charge: error.charge === "none" && task_ids.length > 0 ? "accepted" : error.charge,
    retryable:
      error.retryable &&
      (given.client_request_id !== undefined || (task_ids.length === 0 && error.charge === "none")),
  });
}

async function buyOne(
  client: EvoLink,
  models: ModelNames,
  wishes: Wishes,
  { input: own, ...settings }: Settings,
  options: CallOptions,
  mode: "run" | "submit",
): Promise<Bought> {
  const client_request_id = settings.client_request_id as string;
  if (typeof models === "string" && models !== "auto") {
    const { base, input, warnings } = inputFor(client, models, wishes);
    if (typeof base === "string") throw invalid("prompt", `${models} cannot take it. ${base}`);
    const request = {
      ...settings,
      model: models,
      type: wishes.type,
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

  const { job, warningsOf } = toJob(client, models, wishes, own);
  const routed = await createRouter(client)[mode](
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

/** With `auto`, the options choose the model. With a list, each model gets those that it takes. */
function toJob(
  client: EvoLink,
  models: ModelNames,
  wishes: Wishes,
  own: object | undefined,
): { job: object; warningsOf: (model: string) => AiWarning[] } {
  const { type, content, options } = wishes;
  if (typeof models !== "string") {
    const choices = models.map((model) => ({
      model,
      input: { ...inputFor(client, model, wishes).input, ...own },
    }));
    return {
      job: { type, input: content, models: choices },
      warningsOf: (model) => inputFor(client, model, wishes).warnings,
    };
  }
  if (own)
    throw invalid(
      "providerOptions.evolink.input",
      'Belongs to one model, so it cannot go with "auto".',
    );
  const neutral = options.flatMap(({ field, value }) => (field ? [[field, value]] : []));
  const { warnings } = grantOptions(
    undefined,
    {},
    options.filter(({ field }) => !field),
  );
  return {
    job: { type, input: { ...content, ...Object.fromEntries(neutral) } },
    warningsOf: () => warnings,
  };
}

/** `base` holds the prompt and the files in the model's words, or says why it cannot take them. */
function inputFor(
  client: EvoLink,
  model: string,
  { content, options }: Wishes,
): { base: JsonObject | string } & ReturnType<typeof grantOptions> {
  const reference = findReference(client.models.references(), model);
  const hasFiles = Object.keys(content).some((field) => field !== "prompt");
  const translation = reference
    ? translate(reference, content)
    : { reason: "It has no reference." };
  // A model that the router does not know still takes a prompt, beside its own `input`.
  const plain = hasFiles && "reason" in translation ? translation.reason : content;
  const base = "input" in translation ? translation.input : plain;
  const json = typeof base === "string" ? {} : JSON.parse(JSON.stringify(base));
  return { base, ...grantOptions(reference, json, options) };
}

function toWarning(message: string): AiWarning {
  return { type: "other", message };
}
