import { throwIfStopped } from "../core/deadline.js";
import { invalid, toEvoLinkError } from "../core/errors.js";
import type { Entry } from "../ledger/entry.js";
import { Ledger } from "../ledger/ledger.js";
import { finish } from "./finish.js";
import { follow } from "./follow.js";
import { isEnded, orderIdOf } from "./record.js";
import { sendStep } from "./send.js";
import type { JobWorker } from "./worker.js";

/** More steps than any job takes in one call. */
const MOST_STEPS = 16;

/** Moves a job on as far as it can go now. It is safe to repeat, and does not throw. */
export async function advance(worker: JobWorker): Promise<void> {
  try {
    for (let steps = 0; steps < MOST_STEPS && (await takeStep(worker)); steps++)
      throwIfStopped(worker.call.signal);
  } catch (error) {
    await worker.pauseAfter(toEvoLinkError(error));
  }
}

/** True if there may be more to do at once. */
async function takeStep(worker: JobWorker): Promise<boolean> {
  const { job, call } = worker;
  if (isEnded(job)) return finish(worker).then(() => false);
  worker.step = job.step;
  const entry = await new Ledger(call).open(orderIdOf(job));
  const accepted = job.accepted ?? entry.history.accepted;
  if (accepted) return follow(worker, entry, accepted);
  if (job.closing || entry.history.isRetired) return close(worker, entry);
  return sendStep(worker, entry);
}

/** A job leaves a request that has no task only once its id is retired, so that no worker can still buy it. */
async function close(worker: JobWorker, entry: Entry): Promise<boolean> {
  const intended = worker.job.closing;
  if (await entry.retire()) {
    const retired = invalid("client_request_id", "Was retired.", "id_retired").toJSON();
    await worker.updateStep((job) => {
      const { to, error } = job.closing ?? intended ?? { to: "failed", error: retired };
      return worker.movedOn(job, to, error);
    });
  } else if (entry.history.open.length > 0) {
    // Another worker has sent it first.
    await worker.updateStep(({ state }) => ({
      closing: undefined,
      state: state === "queued" ? "running" : state,
    }));
  }
  return true;
}
