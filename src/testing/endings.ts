import type { MediaType } from "../catalog/reference.js";
import type { JsonObject } from "../core/json.js";
import type { World } from "./exchange.js";
import { SAMPLES } from "./media.js";
import type { LedgerEntry, TaskOutcome } from "./options.js";

export interface SimulatedTask {
  entry: LedgerEntry;
  account: string;
  type: MediaType;
  outcome: TaskOutcome;
  createdAt: number;
  endsAt: number;
  linkOrigin: string;
  /** When a single read last asked the provider about it. */
  refreshedAt: number;
}

const ERRORS = {
  failed: { code: "service_error", message: "Simulated failure." },
  content_failure: {
    code: "content_policy_violation",
    message: "Simulated refusal of the content.",
  },
};

/** What a task shows once it has ended. */
export function ending(task: SimulatedTask, isBilled: boolean): JsonObject {
  const { entry, outcome } = task;
  if (outcome === "cancelled") return { status: outcome, progress: 0 };
  if (outcome === "failed" || outcome === "content_failure")
    return { status: "failed", progress: 0, error: { ...ERRORS[outcome], type: "task_error" } };
  const credits = Number(entry.amount.credits);
  const usage = {
    credits_used: credits,
    cost: { credits, usd: Number((credits / 68).toFixed(3)), cny: credits / 10 },
  };
  return {
    status: "completed",
    progress: 100,
    ...(outcome === "no_output" ? { results: [] } : outputOf(task)),
    task_info: { can_cancel: false },
    ...(isBilled && { usage }),
  };
}

function outputOf({
  entry: { task_id, input },
  type,
  linkOrigin,
  outcome,
}: SimulatedTask): JsonObject {
  const linkTo = (index: number, kind = type): string =>
    `${linkOrigin}/results/${task_id}/${index + 1}.${SAMPLES[kind].extension}`;
  if (outcome === "voice") return { result_data: { voice: `voice-${task_id.slice(-8)}` } };
  if (outcome !== "songs")
    return { results: Array.from({ length: Number(input.n ?? 1) }, (_, index) => linkTo(index)) };
  const songs = [0, 1].map((index) => ({
    result_id: `${task_id}-${index + 1}`,
    title: `Simulated song ${index + 1}`,
    tags: "simulated, quiet",
    duration: 1,
    audio_url: linkTo(index),
    image_url: linkTo(index, "image"),
  }));
  return { results: songs.map(({ audio_url }) => audio_url), result_data: songs };
}

const RETRY_PAUSES_MS = [1000, 2000, 4000];

export async function deliverCallback(
  world: World,
  url: string,
  task: JsonObject,
  retries = 0,
): Promise<void> {
  const request = new Request(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(task),
  });
  const answer = await Promise.resolve(request)
    .then(world.settings.callbackHandler)
    .catch(() => Response.error());
  const pause = RETRY_PAUSES_MS[retries];
  if (answer instanceof Response && !answer.ok && pause)
    world.setTimer(() => void deliverCallback(world, url, task, retries + 1), pause);
}
