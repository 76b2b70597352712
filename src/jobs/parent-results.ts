import type { AccountCall } from "../client/context.js";
import { EvoLinkError, messageOf } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { own } from "../core/json.js";
import { download } from "../files/download.js";
import { downloadResult } from "../files/download-result.js";
import type { UploadedFile } from "../files/files-host.js";
import { mapInput } from "../files/input-files.js";
import { toMediaFile } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { measure } from "../files/probe.js";
import { uploadFile } from "../files/upload.js";
import { discard } from "../http/body.js";
import { publicUrlFault } from "../http/urls.js";
import { isDeadLink } from "../orders/store-results.js";
import type { TaskResult } from "../tasks/service/task.js";
import { isStored } from "../tasks/service/task.js";
import { resultExpired } from "./finish.js";
import type { Step } from "./record.js";
import { assumedName, fromLink } from "./result-of.js";
import type { JobWorker } from "./worker.js";

export type CompletedStep = Extract<Step, { state: "completed" }>;

/** The service keeps a result for 24 hours, and a step that takes it may wait for one. */
const FRESH_LINK_MS = 22 * 3_600_000;

export function hasFreshLinks({ bought_at = 0 }: CompletedStep, now: number): boolean {
  return now - bought_at < FRESH_LINK_MS;
}

/** A step's input with its parents' results and tasks in it, and what is known of all its files. */
export async function withParentResults(
  worker: JobWorker,
  step: Step,
  planned: JsonObject,
): Promise<{ input: JsonObject; files: Record<string, Measured> }> {
  const { call, job } = worker;
  const files = { ...job.content?.files };
  const values = new Map<unknown, string>();
  mapInput(planned, (leaf) => fromLink(leaf) && values.set(leaf, ""));
  for (const placeholder of values.keys()) {
    const {
      parent: place,
      index,
      isTask,
    } = fromLink(placeholder) as NonNullable<ReturnType<typeof fromLink>>;
    const parent = job.steps.find(({ name }) => name === step.parents[place]) as CompletedStep;
    values.set(placeholder, parent.task_id);
    if (isTask) continue;
    const { link, upload } = await linkToResult(call, parent, index);
    const assumed = own(files, assumedName(step.name, String(placeholder))) ?? {};
    const measured = await measureResult(call, parent, index, link);
    if (assumed.mustBeMeasured && !measured.isProbed) throw unmeasured(parent, measured);
    values.set(placeholder, link);
    files[link] = measured.isProbed ? measured : assumed;
    if (upload ?? measured.isProbed) await keepWithJob(worker, parent, index, measured, upload);
  }
  return { input: mapInput(planned, (leaf) => values.get(leaf) ?? leaf), files };
}

/** A link to a result that the service can fetch. Once the result's own is old, the stored copy is uploaded. */
export async function linkToResult(
  call: AccountCall,
  step: CompletedStep,
  index: number,
): Promise<{ link: string; upload?: UploadedFile }> {
  const result = resultAt(step, index);
  const { url, stored_url, stored_key } = result;
  if (hasFreshLinks(step, call.clock.now())) return { link: url };
  // A store that cannot delete keeps its public files for good.
  if (stored_url && !stored_key && !publicUrlFault(stored_url)) return { link: stored_url };
  try {
    if (!isStored(result)) {
      discard((await download(call, url, call.signal)).body);
      return { link: url };
    }
    const blob = await (await downloadResult(call, result, { signal: call.signal })).blob();
    const upload = await uploadFile(call, await toMediaFile(blob, "result"), {});
    return { link: upload.file_url, upload };
  } catch (error) {
    if (isDeadLink(error)) throw resultExpired(step.task_id);
    const next_step = "See that the store works.";
    throw new EvoLinkError(
      `The result of task ${step.task_id} could not be fetched. ${messageOf(error)}`,
      { code: "download_failed", retryable: true, next_step },
    );
  }
}

/** No price depends on a picture's pixels. A clip is measured once. */
export async function measureResult(
  call: AccountCall,
  step: CompletedStep,
  index: number,
  source: string | Blob,
): Promise<Measured> {
  return resultAt(step, index).kind === "image"
    ? {}
    : (step.measured?.[index] ?? measure(call, source, true));
}

/** Records what was measured in a result, and the upload of its copy. */
export async function keepWithJob(
  worker: JobWorker,
  { name }: CompletedStep,
  index: number,
  measured: Measured,
  upload?: UploadedFile,
): Promise<void> {
  await worker.update(({ steps, content }) => ({
    steps: steps.map((step) =>
      step.name === name && step.state === "completed" && measured.isProbed
        ? { ...step, measured: { ...step.measured, [index]: measured } }
        : step,
    ),
    content:
      content && upload
        ? {
            ...content,
            uploads: [
              ...(content.uploads ?? []),
              { link: upload.file_url, file_id: upload.file_id },
            ],
          }
        : content,
  }));
}

function resultAt({ name, results }: CompletedStep, index: number): TaskResult {
  const result = results[index];
  if (result) return result;
  throw new EvoLinkError(
    `The step "${name}" has ${results.length} results, and none at index ${index}.`,
    {
      code: "no_result",
      next_step: "Ask for a result that the step makes.",
    },
  );
}

function unmeasured({ name }: CompletedStep, { failure }: Measured): EvoLinkError {
  return new EvoLinkError(
    `The result of the step "${name}" must be measured first. ${failure ?? "This client has no probe."}`,
    {
      code: "media_unreadable",
      retryable: true,
      next_step: "Give every worker a probe.",
    },
  );
}
