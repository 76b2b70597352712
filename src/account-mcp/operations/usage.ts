import * as z from "zod/mini";
import { integer } from "../../core/arguments.js";
import { camelPage, gives, id, list, type Open, optional, read, upTo } from "./operation.js";

const time = optional(z.iso.datetime({ offset: true }));

const filters = {
  q: upTo(200),
  statuses: optional(
    list(
      z.enum([
        "completed",
        "pending",
        "processing",
        "failed",
        "succeeded",
        "success",
        "timeout",
        "error",
      ]),
      10,
    ),
  ),
  models: optional(list(id, 100)),
  requestTypes: optional(list(id, 30)),
  apiKeyIds: optional(list(id, 100)),
  category: optional(z.enum(["all", "chat", "generation", "tool"])),
  source: optional(z.enum(["all", "async", "usage"])),
  from: time,
  to: time,
};

const validWindow: [(input: { from?: string; to?: string }) => boolean, string] = [
  ({ from, to }) => {
    const days = ((to ? Date.parse(to) : Date.now()) - Date.parse(from ?? "")) / 86_400_000;
    return !(days > 366 || (to && days <= 0));
  },
  "`from` must be before `to`, by at most 366 days",
];

export const usageOperations = {
  get_overview: read("usage:read", {
    range: optional(z.enum(["today", "yesterday", "3d", "7d", "30d"])),
    granularity: optional(z.enum(["day", "hour"])),
    timezoneOffset: optional(integer(-840, 840)),
  }),
  list_usage: read(
    "usage:read",
    { ...camelPage, ...filters },
    gives<{ window: Open }>(),
    validWindow,
  ),
  get_usage_detail: read("usage:read", { task_id: id, include_content: optional(z.boolean()) }),
  diagnose_request: read(
    "usage:read",
    { task_id: id },
    gives<{ request_id: string; task_id: string }>(),
  ),
  summarize_usage: read(
    "usage:read",
    { ...filters, group_by: optional(z.enum(["day", "model", "key", "type"])) },
    gives<{ totals: Open; groups: Open[]; group_by: string; window: Open }>(),
    validWindow,
  ),
};
