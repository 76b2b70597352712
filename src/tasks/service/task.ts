import * as z from "zod/mini";
import type { Money } from "../../core/amounts.js";
import { lenient, orElse } from "../../core/arguments.js";
import { isObject, type JsonObject, toText } from "../../core/json.js";
import { creditsOrNull, parseAmount } from "../../core/money.js";
import { typeOfName } from "../../files/media-file.js";
import { parseUrl } from "../../http/urls.js";

/** One output of a task. */
export interface TaskResult {
  /** Lasts about 24 hours. */
  url: string;
  /** `image`, `video` or `audio`; `file` if nothing tells. */
  kind: string;
  /** Where your `store` has put it, if that is public. */
  stored_url?: string;
  /** Its key in a store that has `put`. A private result has only this. */
  stored_key?: string;
  /** What the service says of it, such as a song's `title`. */
  [detail: string]: unknown;
}

/** A generation, in the same shape from every route. What the service does not say is `null`. */
export interface Task {
  /** Opaque. */
  id: string;
  /** The last three are final. A status that the SDK does not know is kept, and counts as running. */
  status: "pending" | "processing" | "completed" | "failed" | "cancelled" | (string & {});
  /** The model that ran, which may differ from the name that was sent. */
  model: string | null;
  /** `image`, `video` or `audio`. */
  type: string | null;
  /** 0 to 100. */
  progress: number | null;
  /** Unix seconds. */
  created_at: number | null;
  /** May be empty, or shorter than was asked for, even when completed. */
  results: TaskResult[];
  /** The model's own detail. A designed voice or a persona is only here. */
  result_data: unknown;
  /** Held while the task runs. */
  reserved: Money | null;
  /** The final charge. Only a completed task has one. */
  cost: Money | null;
  /** Why it failed. */
  error: { code: string; message: string; suggestion?: string } | null;
  /** Seconds that the task took to run; not the length of the media. */
  duration: number | null;
  /** Seconds that it is expected to take. */
  estimated_time: number | null;
  /** The ledger's state, where the service gives it. */
  billing: JsonObject | null;
  /** The tokens that were billed, such as `total_tokens`. Only where the service reports them. */
  usage?: Record<string, number>;
  /** The input video's length in seconds, as the service measured it. Only where it reports one. */
  video_duration?: number;
  /** What went wrong in settling its order or storing its results, if anything. */
  warnings?: string[];
}

const number = lenient(z.number());
const string = lenient(z.string());
const object = lenient(z.custom<JsonObject>(isObject));

/** A task object, or the thinner row of a list. */
export const wireTaskSchema = z.looseObject({
  id: z.string(),
  status: z.string(),
  model: string,
  type: string,
  progress: number,
  created: number,
  created_at: number,
  duration: number,
  results: orElse(z.array(z.unknown()), (): unknown[] => []),
  task_info: object,
  usage: object,
  error: object,
  billing: object,
});

const LINK_FIELDS = ["video_url", "audio_url", "image_url", "url"];

export function hasEnded({ status }: Task): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

/** Whether the service kept the money for a task that failed. A refund counts once it has been made. */
export function wasCharged({ billing }: Task): boolean {
  return billing?.charge_status === "charged" && billing.refund_status !== "completed";
}

export function isStored({ stored_url, stored_key }: TaskResult): boolean {
  return Boolean(stored_url ?? stored_key);
}

export function withWarning(task: Task, warning: string): Task {
  return { ...task, warnings: [...(task.warnings ?? []), warning] };
}

export function toTask(wire: z.output<typeof wireTaskSchema>): Task {
  const {
    created,
    created_at,
    results,
    result_data = null,
    task_info,
    usage,
    error,
    credits_used,
    object: _object,
    ...rest
  } = wire;
  const charged =
    creditsOrNull(usage?.credits_used ?? credits_used) ??
    creditsOrNull(Object(usage?.cost).credits);
  const tokens = Object.entries(usage ?? {}).filter(
    ([name, count]) => name.endsWith("_tokens") && typeof count === "number",
  );
  const videoDuration = parseAmount(task_info?.video_duration)?.toNumber();
  return {
    ...rest,
    ...(tokens.length > 0 && { usage: Object.fromEntries(tokens) as Record<string, number> }),
    ...(videoDuration !== undefined && { video_duration: videoDuration }),
    created_at: created ?? created_at,
    results: collectResults(results, result_data, wire.type),
    result_data,
    reserved: creditsOrNull(usage?.credits_reserved),
    cost: wire.status === "completed" && !charged?.uc.startsWith("-") ? charged : null,
    error: error && {
      ...error,
      code: (toText(error.code) || "unknown_error").toLowerCase(),
      message: toText(error.message),
    },
    estimated_time: typeof task_info?.estimated_time === "number" ? task_info.estimated_time : null,
  };
}

function collectResults(listed: unknown[], data: unknown, type: string | null): TaskResult[] {
  const details = (isObject(data) ? [data, data.songs, data.audio] : [data])
    .flat()
    .filter(isObject);
  const found = new Map<string, TaskResult>();
  const add = (url: unknown, field = "", detail: JsonObject = {}): void => {
    if (typeof url !== "string" || url === "") return;
    const byExtension = typeOfName(parseUrl(url)?.pathname ?? "")?.split("/")[0];
    found.set(url, {
      ...detail,
      url,
      kind: byExtension ?? /^(\w+)_url$/.exec(field)?.[1] ?? type ?? "file",
    });
  };
  for (const url of listed) add(url);
  for (const detail of details) for (const field of LINK_FIELDS) add(detail[field], field, detail);
  return [...found.values()];
}
