import { encodeURI as toBase64Url } from "js-base64";
import { isAboutContent } from "../core/error-codes.js";
import type { ErrorJson } from "../core/errors.js";
import type { PublicJob, PublicResult } from "../core/public.js";
import { toPublicJob } from "../jobs/job.js";
import type { KeptJob, Step } from "../jobs/record.js";
import { finalSteps, resultsOf } from "../jobs/record.js";
import { JobWorker } from "../jobs/worker.js";
import type { Visit } from "./visit.js";

/** A job as its user may see it: with no model, wholesale price, task or words of the service. */
export async function showJob(visit: Visit, found: KeptJob): Promise<PublicJob> {
  const record = await noteShown(visit, found);
  const { sale, content } = record;
  const { state, metadata, progress, error, steps, created_at } = toPublicJob(record);
  // A failed job is refunded, so nothing of it is shown before the whole has completed.
  const resultsShown = (step: Step): PublicResult[] =>
    state === "completed" ? showResults(visit, record, step) : [];
  const showStep = (step: Step): [string, NonNullable<PublicJob["steps"]>[string]] => [
    step.name,
    { state: withoutReview(steps?.[step.name]?.state ?? "waiting"), results: resultsShown(step) },
  ];
  return {
    id: sale?.id ?? "",
    offer: metadata.offer ?? "",
    state: withoutReview(state),
    input: content?.sold_input ?? {},
    price: metadata.price === undefined ? null : Number(metadata.price),
    progress,
    results: finalSteps(record).flatMap(resultsShown),
    steps: steps && Object.fromEntries(record.steps.map(showStep)),
    error: state === "failed" && error ? showError(error) : null,
    created_at,
  };
}

/** A job whose user has had its links is not refunded if they die before they are stored. */
export async function noteShown({ call, hooks }: Visit, job: KeptJob): Promise<KeptJob> {
  const worker = new JobWorker(call, hooks, job);
  await worker.update(({ state, needs }) =>
    state === "completed" && needs.store ? { is_shown: true } : undefined,
  );
  return worker.job;
}

function showResults(
  { call: { store }, basePath }: Visit,
  job: KeptJob,
  step: Step,
): PublicResult[] {
  const place = job.is_single ? "" : `${job.steps.indexOf(step)}.`;
  return resultsOf(step).map(({ url, stored_url, kind }, index) => {
    const file_id = `result:${place}${index}:${job.sale?.id}`;
    const isPrivate = typeof store === "object" && store.get !== undefined;
    return {
      url: stored_url ?? (isPrivate ? `${basePath}/files/${toBase64Url(file_id)}` : url),
      kind,
      file_id,
    };
  });
}

function withoutReview<State extends string>(
  state: State,
): Exclude<State, "needs_review"> | "running" {
  return state === "needs_review" ? "running" : (state as Exclude<State, "needs_review">);
}

function showError({ name, code, message, budget }: ErrorJson): PublicJob["error"] {
  if (name === "JobRefusal") return { code, message };
  if (code === "budget_exceeded") {
    const { resets_at } = Object(budget);
    const [note = ""] = / This limit is the default\..*/.exec(message) ?? [];
    const when = resets_at
      ? `It starts afresh at ${resets_at.slice(0, 16).replace("T", " ")} UTC.`
      : "Try again later.";
    return { code: "limit_reached", message: `You have reached a spending limit. ${when}${note}` };
  }
  if (isAboutContent(code))
    return {
      code: "content_policy_violation",
      message: "The content was not allowed. Change the text or the files.",
    };
  return { code: "task_failed", message: "It could not be made. Try again." };
}
