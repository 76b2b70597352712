import * as z from "zod/mini";
import type { InputOf, ModelId } from "../catalog/input.js";
import type { MediaType } from "../catalog/reference.js";
import { parseArguments } from "../core/arguments.js";
import { hashJson } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import { isObject } from "../core/json.js";
import { freezeInputs, mapInput } from "../files/input-files.js";
import type { ClientCall } from "../ledger/context.js";
import type { PaidRequest } from "../purchase/request.js";
import { generationSchema, requestIdSchema } from "../purchase/request.js";
import type { ImageInput, JobSettings, ParsedJob, RouterJob, VideoInput } from "../router/job.js";
import { parseJob } from "../router/job.js";

/** What every job takes, besides what to make. */
export interface JobTerms
  extends Pick<
    PaidRequest,
    "max_cost_usd" | "budgets" | "metadata" | "media_seconds" | "pricing_parameters"
  > {
  /** Your name for it: 1 to 200 characters. The same id, models and input give the same job. */
  id: string;
}

/** A job for one model. */
export interface ModelJobRequest<M extends ModelId = ModelId> extends JobTerms {
  /** An id or alias, in any case. */
  model: M;
  /** The model's parameters. Its files are uploaded before `start` returns. */
  input: InputOf<NoInfer<M>>;
  /** What the model makes. Needed only for one that neither the references nor the service's catalog know. */
  type?: MediaType;
}

/** A job for the router, which tries the first three models of its plan. */
export type RoutedJobRequest = JobTerms &
  Pick<JobSettings, "models" | "fit"> &
  ({ type: "video"; input: VideoInput } | { type: "image"; input: ImageInput });

const { model, type, input, max_cost_usd, budgets, metadata, media_seconds, pricing_parameters } =
  generationSchema.shape;
const terms = {
  id: requestIdSchema,
  input,
  max_cost_usd,
  budgets,
  metadata,
  media_seconds,
  pricing_parameters,
};
const modelSchema = z.strictObject({ ...terms, model, type });
const routedSchema = z.strictObject({
  ...terms,
  type: z.enum(["video", "image"]),
  models: z.optional(z.unknown()),
  fit: z.optional(z.unknown()),
});

/** A job as it was asked for. It is a copy, so the caller may change its own objects. */
export type Wanted = Omit<z.output<typeof modelSchema>, "model"> & { identity: string } & (
    | { model: string; routed?: undefined }
    | { model?: undefined; routed: ParsedJob }
  );

export async function parseWanted(call: ClientCall, given: unknown): Promise<Wanted> {
  if (!isObject(given) || "model" in given || !("type" in given)) {
    const parsed = parseArguments(modelSchema, given);
    const { copies, hash } = await copyInputs(call, [parsed.input]);
    return {
      ...parsed,
      input: copies[0] ?? {},
      identity: hashJson([parsed.model.toLowerCase(), hash]),
    };
  }
  const { models, fit, ...parsed } = parseArguments(routedSchema, given);
  const { type, input, media_seconds } = parsed;
  const job = parseJob({ type, input, models, fit, media_seconds } as RouterJob);
  const choices = job.models?.map((choice) =>
    typeof choice === "string" ? { model: choice } : choice,
  );
  const { copies, hash } = await copyInputs(call, [
    job.input,
    ...(choices ?? []).map((choice) => choice.input ?? {}),
  ]);
  const [copy = {}, ...own] = copies;
  return {
    ...parsed,
    input: copy,
    routed: {
      ...job,
      input: copy,
      models: choices?.map(({ model }, at) => ({ model, input: own[at] })),
    },
    identity: hashJson([type, choices?.map(({ model }) => model.toLowerCase()), hash]),
  };
}

/** Copies of inputs that still hold their files, and a hash in which the files count by content. */
async function copyInputs(
  call: ClientCall,
  given: JsonObject[],
): Promise<{ copies: JsonObject[]; hash: string }> {
  const { inputs, files } = await freezeInputs({ ...call, probe: undefined }, given, () => "input");
  const copies = inputs.map((frozen) =>
    mapInput(frozen, (leaf) => files.get(String(leaf))?.blob ?? leaf),
  );
  return { copies, hash: hashJson(inputs) };
}
