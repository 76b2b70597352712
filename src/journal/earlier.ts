import * as z from "zod/mini";
import type { JsonObject } from "../core/json.js";
import { isObject, modelOf } from "../core/json.js";
import type { JournalCall } from "./journal.js";
import { Entry, entryKey } from "./journal.js";

// The formats of earlier releases. Each reader gives the present format, which its own schema then
// checks. A record is stored in that format when it is next written.

const approved = z.nullable(z.object({ status: z.string(), uc: z.string() }));

/** Written before each POST. Version 2 has no body: only a batch report knew of it, or it is void and only took its number. */
const attemptSchema = z.looseObject({
  version: z.literal([1, 2]),
  request_hash: z.string(),
  approved,
  account: z.string(),
  started_at: z.number(),
  body: z.optional(z.string()),
});
const acceptedSchema = z.object({
  version: z.literal(1),
  request_hash: z.string(),
  approved,
  task_id: z.string(),
  reserved_uc: z.nullable(z.string()),
});
/** Closes an attempt that made no task. */
const outcomeSchema = z.object({ version: z.literal(1), state: z.enum(["refused", "abandoned"]) });

type EarlierAttempt = z.output<typeof attemptSchema> & { number: number };

/** One of these exists if an earlier release has used the id. */
export function entryKeysOf(call: JournalCall, scope: string, id: string): string[] {
  return ["attempt/0", "accepted"].map((name) => entryKey(call, scope, id, name));
}

/** An order from its entries and its row of version 1. Either may be missing, and either may be the only one that has the task. */
export async function readEarlierOrder(
  call: JournalCall,
  scope: string,
  id: string,
  json?: unknown,
): Promise<unknown> {
  if (json !== undefined && !isVersion1(json)) return json;
  const row = json as JsonObject | undefined;
  const entry = <T>(name: string, schema: z.ZodMiniType<T>): Promise<T | undefined> =>
    new Entry(call, entryKey(call, scope, id, name), schema).read();
  const [accepted, attempts] = await Promise.all([
    entry("accepted", acceptedSchema),
    readAttempts(call, scope, id),
  ]);
  if (!row && !accepted && attempts.length === 0) return undefined;

  const task_id = row?.task_id ?? accepted?.task_id;
  const sent = attempts.filter(({ is_void }) => !is_void);
  const open: EarlierAttempt[] = [];
  for (const attempt of task_id ? [] : sent)
    if (!(await entry(`outcome/${attempt.number}`, outcomeSchema))) open.push(attempt);
  const latest = open[0] ?? sent.findLast(({ body }) => body !== undefined) ?? sent.at(-1);
  const known = accepted ?? (row?.task_id ? undefined : latest);
  const payload = open.find(({ body }) => body !== undefined);
  const stateWithoutTask = open.length > 0 ? "outcome_unknown" : "refused";
  const created_at = sent[0]?.started_at ?? 0;
  const amounts = [row?.hold_uc ?? known?.approved?.uc, accepted?.reserved_uc];
  return {
    client_request_id: id,
    request_hash: "",
    metadata: latest?.metadata ?? {},
    created_at,
    held_at: created_at,
    budgets: [],
    ...fromRow(row ?? {}, scope),
    ...(known && { request_hash: known.request_hash, approved: known.approved }),
    account: row?.account ?? sent.findLast(({ account }) => account)?.account ?? "",
    state: row?.task_id ? row.state : (task_id && "running") || stateWithoutTask,
    model: (row?.task_id && row.model) || modelOf(latest?.body) || row?.model || null,
    hold_uc: Math.ceil(Math.max(...amounts.map((uc) => Number(uc ?? 0)))),
    task_id,
    reserved_uc: accepted?.reserved_uc ?? undefined,
    attempt_count: attempts.length,
    attempts: open.map(({ number, account, started_at, skew_ms }) => ({
      number,
      account,
      started_at,
      skew_ms,
      ended_at: started_at,
    })),
    payload: payload && { type: payload.type, body: payload.body },
    refused_models: [...new Set(sent.flatMap(({ body }) => modelOf(body) ?? []).reverse())],
    retired: attempts.some(({ is_last }) => is_last) ? {} : undefined,
  };
}

/** For a row that a query has found. One that has its task and its owner needs no entries. */
export function upgradeOrder(
  json: unknown,
  scopeOf: (id: string) => string,
  call: JournalCall,
): unknown {
  if (!isVersion1(json)) return json;
  const id = String(json.client_request_id);
  return json.task_id && json.account
    ? fromRow(json, scopeOf(id))
    : readEarlierOrder(call, scopeOf(id), id, json);
}

/** Blanks the prompts in an order's entries, and with `andMetadata` its metadata too. */
export async function eraseEntries(
  call: JournalCall,
  scope: string,
  id: string,
  andMetadata: boolean,
): Promise<void> {
  for (const { number, ...attempt } of await readAttempts(call, scope, id)) {
    const metadata = andMetadata ? undefined : attempt.metadata;
    const key = entryKey(call, scope, id, `attempt/${number}`);
    if (attempt.body || metadata !== attempt.metadata)
      await new Entry(call, key, attemptSchema).write({ ...attempt, body: "", metadata });
  }
}

/** A job of version 1 is a job of one step. Its budgets are held by its orders, and not by itself. */
export function upgradeJob(json: unknown): unknown {
  if (!isVersion1(json)) return json;
  const { content, closing, accepted, needs, step, state } = json as Record<
    string,
    JsonObject | undefined
  > & { step: number };
  const requests = (content?.requests ?? []) as JsonObject[];
  const isUnsent = String(state) === "running" && !accepted;
  return {
    ...json,
    version: 2,
    needs: { start: needs?.start, end: needs?.end, store: needs?.store },
    // That version did not record it, so a completed job may have been shown.
    is_shown: json.sale !== undefined && String(state) === "completed",
    is_single: true,
    is_cancelled: closing?.to === "cancelled",
    error: closing?.to === "failed" ? closing.error : undefined,
    budgets: [],
    last_error_code: json.trouble,
    steps: [
      {
        name: "",
        parents: [],
        hash: json.identity,
        try: step,
        model: json.model,
        estimate_uc: json.estimate_uc,
        hold_uc: 0,
        state: isUnsent ? "sending" : state,
        queued_at: json.queued_at,
        task_id: accepted?.task_id,
        progress: json.progress,
        cost_uc: json.cost_uc,
        bought_at: json.queued_at,
        awaits_bill: needs?.bill,
        results: content?.results ?? [],
        error: json.error,
      },
    ],
    content: content && {
      ...content,
      order_budgets: requests[0]?.budgets,
      requests: [
        requests.map(({ model, type, input, media_seconds, pricing_parameters, pricing_quote }) => {
          const { total_uc: uc, total_known } = Object(pricing_quote);
          const approved = { status: total_known ? "estimated" : "partial", uc };
          return { model, type, input, media_seconds, pricing_parameters, approved };
        }),
      ],
      callback_url: requests[0]?.callback_url,
    },
  };
}

function fromRow(row: JsonObject, earlier_scope: string): JsonObject {
  return {
    ...row,
    version: 2,
    earlier_scope,
    approved: row.estimate_uc ? { status: "estimated", uc: row.estimate_uc } : null,
    attempt_count: 1,
    attempts: [],
    refused_models: [],
  };
}

async function readAttempts(
  call: JournalCall,
  scope: string,
  id: string,
): Promise<EarlierAttempt[]> {
  const attempts: EarlierAttempt[] = [];
  for (let number = 0; ; number++) {
    const attempt = await new Entry(
      call,
      entryKey(call, scope, id, `attempt/${number}`),
      attemptSchema,
    ).read();
    if (!attempt) return attempts;
    attempts.push({ ...attempt, number });
  }
}

function isVersion1(json: unknown): json is JsonObject {
  return isObject(json) && json.version === 1;
}
