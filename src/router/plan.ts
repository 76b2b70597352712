import type { ModelReference } from "../catalog/reference.js";
import type { EvoLink } from "../client/client.js";
import { nearestName } from "../core/arguments.js";
import type { JsonObject } from "../core/json.js";
import type { FilesContext } from "../files/probe.js";
import type { CallOptions } from "../http/call.js";
import { runCall } from "../http/call.js";
import { exceedsCap } from "../pricing/approval.js";
import { compare } from "../pricing/compare.js";
import type { Estimate } from "../pricing/engine/estimate.js";
import type { ModelChoice, ParsedJob } from "./job.js";
import type { Adjustment } from "./translate.js";
import { parameterFor, translate } from "./translate.js";

/** A model that can do the job, with exactly what would be sent to it. */
export interface PlannedModel {
  /** Its id. */
  model: string;
  /** In the model's own words. Files are still the ones that you gave. */
  input: JsonObject;
  /** What it will cost. */
  estimate: Estimate;
  /** What was rounded up, under `fit: "at_least"`. */
  adjustments: Adjustment[];
}

/** The choices for a job. */
export interface Plan {
  /** In the order in which they would be tried. */
  ranked: PlannedModel[];
  /** The others, each with the reason, and with its estimate if the price was the reason. */
  excluded: { model: string; reason: string; estimate?: Estimate }[];
}

export type Candidate = Omit<PlannedModel, "estimate">;

export async function planJob(
  client: EvoLink,
  job: ParsedJob,
  options?: CallOptions,
  knownFiles?: FilesContext["knownFiles"],
): Promise<Plan> {
  const references = client.models.references().filter(({ kind }) => kind === job.type);
  const routable = references.filter(
    (one) => one.routing?.unroutable ?? parameterFor(one, "prompt"),
  );
  const choices = (job.models ?? routable.map(({ id }) => id)).map((choice) =>
    toCandidate(references, job, choice),
  );
  const plan: Plan = { ranked: [], excluded: choices.filter((choice) => "reason" in choice) };
  const candidates = choices.filter((choice) => "input" in choice);
  if (candidates.length === 0) return plan;

  const models = candidates.map(({ model, input }) => ({ model, input }));
  const { results } = await runCall({ ...client.getContext(), knownFiles }, options, (call) =>
    compare(call, { models, input: {}, media_seconds: job.media_seconds }),
  );
  for (const [index, { estimate, reason, reason_code }] of results.entries()) {
    const { model, input, adjustments } = candidates[index] as Candidate;
    // A model that the caller has named is approved as tasks.submit would approve it.
    const isAllowed =
      !reason ||
      (job.models &&
        (reason_code === "not_allowed" ||
          (reason_code === "price" && estimate?.status === "partial")));
    const overCap = isAllowed && estimate && capProblem(job.max_cost_usd, estimate);
    if (!isAllowed || !estimate) plan.excluded.push({ model, reason: reason ?? "" });
    else if (overCap) plan.excluded.push({ model, reason: overCap, estimate });
    else plan.ranked.push({ model, input, estimate, adjustments });
  }
  const priceOf = ({ estimate }: PlannedModel): number => Number(estimate.total?.uc);
  if (!job.models)
    plan.ranked.sort((a, b) => priceOf(a) - priceOf(b) || a.model.localeCompare(b.model));
  return plan;
}

/** What to send to a model, under the id of its reference, which is the same in every call. */
export function toCandidate(
  references: ModelReference[],
  job: ParsedJob,
  choice: ModelChoice,
  { isRepeat = false } = {},
): Candidate | Plan["excluded"][number] {
  const { model, input: own } = typeof choice === "string" ? { model: choice, input: {} } : choice;
  const reference = findReference(references, model);
  if (reference?.kind !== job.type)
    return { model, reason: `No ${job.type} model with this id has a reference.` };
  // Routing rules narrow the choice for a new job, and never keep a repeat from its task.
  const routing = isRepeat ? { ...reference.routing, rules: [] } : reference.routing;
  const translation = translate({ ...reference, routing }, job.input, job.fit);
  if ("reason" in translation) return { model: reference.id, ...translation };
  return {
    model: reference.id,
    input: { ...translation.input, ...own },
    adjustments: translation.adjustments,
  };
}

export function nameOf(choice: ModelChoice): string {
  return typeof choice === "string" ? choice : choice.model;
}

/** A warning for each name in `models` that is passed over because no model has it. */
export function unknownModels(client: EvoLink, { models = [], type }: ParsedJob): string[] {
  const references = [...client.getContext().references.values()].filter(
    ({ kind }) => kind === type,
  );
  return models
    .map(nameOf)
    .filter((name) => !findReference(references, name))
    .map((name) => {
      const nearest = nearestName(
        name,
        references.map(({ id }) => id),
      );
      return `models: No ${type} model is known as "${name}", so it was passed over.${nearest ? ` Did you mean "${nearest}"?` : ""}`;
    });
}

/** The manual files several models under a "-beta" name, which the service leaves out. */
export function findReference(
  references: ModelReference[],
  model: string,
): ModelReference | undefined {
  const named = (name: string): ModelReference | undefined =>
    references.find(({ id }) => id.toLowerCase() === name.toLowerCase());
  return named(model) ?? named(`${model}-beta`);
}

function capProblem(capUsd: string | undefined, estimate: Estimate): string | undefined {
  if (capUsd === undefined) return undefined;
  if (!estimate.total_known)
    return "Only part of its price is known, so max_cost_usd cannot be checked.";
  return exceedsCap(
    capUsd,
    { status: estimate.status, uc: BigInt(estimate.total.uc) },
    estimate.model,
  );
}
