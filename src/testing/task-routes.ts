import { type JsonObject, parseJson } from "../core/json.js";
import { UC_PER } from "../core/money.js";
import type { SimulatedTask } from "./endings.js";
import { type Exchange, HOUR_MS, json, refuse, type World } from "./exchange.js";
import { SAMPLES } from "./media.js";
import type { TaskStore } from "./task-store.js";

type Handler = (exchange: Exchange) => Response | Promise<Response>;

/** The free routes that read tasks, results and the balance. */
export function createTaskRoutes(
  world: World,
  taskStore: TaskStore,
): Record<"task" | "tasks" | "list" | "result" | "credits", Handler> {
  const show = (simulated: SimulatedTask, { fault }: Exchange): JsonObject => {
    const task = taskStore.view(
      simulated,
      world.quirks.batchReadRefreshes ? world.now() : simulated.refreshedAt,
    );
    return fault === "unknown_status" ? { id: task.id, status: "reviewing" } : task;
  };

  function task(exchange: Exchange): Response {
    if (!exchange.parameter.startsWith("task-unified-"))
      return refuse(world, 400, "invalid_task_id", "That is not a task id.");
    const simulated = taskStore.find(exchange.parameter);
    if (!simulated) return refuse(world, 404, "task_not_found", "There is no such task.");
    if (simulated.account !== exchange.account)
      return refuse(world, 403, "permission_denied", "The task is another account's.");
    simulated.refreshedAt = world.now();
    return json(show(simulated, exchange));
  }

  async function tasks(exchange: Exchange): Promise<Response> {
    const ids: unknown = Object(parseJson(await exchange.request.text())).task_ids;
    if (!Array.isArray(ids) || ids.length < 1 || ids.length > 50)
      return refuse(world, 400, "invalid_request", "task_ids takes 1 to 50 ids.");
    // Reversed, since the order of the answer is not promised.
    return json({
      code: 200,
      data: taskStore
        .ownedBy(exchange.account, ids)
        .reverse()
        .map((simulated) => show(simulated, exchange)),
    });
  }

  function list(exchange: Exchange): Response {
    const query = exchange.url.searchParams;
    const page = Number(query.get("page") ?? 1);
    const page_size = Math.min(Number(query.get("page_size") ?? 20), world.quirks.maxPageSize);
    const matches = (row: JsonObject): boolean =>
      ["status", "type", "model"].every(
        (name) =>
          !query.has(name) ||
          query.get(name) === (row[name] === "pending" ? "processing" : row[name]),
      );
    const rows = taskStore
      .ownedBy(exchange.account)
      .reverse()
      .map((simulated) => toRow(show(simulated, exchange)))
      .filter(matches);
    // As if a task had arrived since the page before.
    const shift = exchange.fault === "shift_rows" ? 1 : 0;
    const start = Math.max(0, (page - 1) * page_size - shift);
    return json({
      object: "list",
      total: rows.length + shift,
      page,
      page_size,
      data: rows.slice(start, start + page_size),
    });
  }

  function result({ parameter, url }: Exchange): Response {
    const simulated = taskStore.find(parameter);
    if (!simulated || world.now() > simulated.endsAt + world.quirks.resultHours * HOUR_MS) {
      return new Response("<html><body>Forbidden</body></html>", {
        status: 403,
        headers: { "content-type": "text/html" },
      });
    }
    const sample = url.pathname.endsWith(".png") ? SAMPLES.image : SAMPLES[simulated.type];
    const bytes = sample.bytes();
    return new Response(bytes, {
      headers: {
        "content-type": sample.type,
        "content-length": `${bytes.length}`,
      },
    });
  }

  function credits({ account }: Exchange): Response {
    const spent = taskStore.spentBy(account);
    const { balanceCredits, keyLimitCredits, dailyLimitCredits } = world.settings;
    const left = (limit: number): number =>
      (Math.round(limit * UC_PER.credits) - spent.inAll) / UC_PER.credits;
    const used_credits = spent.inAll / UC_PER.credits;
    const daily = dailyLimitCredits && {
      daily_limit_credits: dailyLimitCredits,
      daily_used_credits: spent.today / UC_PER.credits,
      reset_timezone: "UTC",
    };
    const token = {
      remaining_credits: left(keyLimitCredits ?? 99_999),
      used_credits,
      unlimited_credits: keyLimitCredits === undefined,
      ...(daily || {}),
    };
    return json({
      success: true,
      message: "",
      data: { user: { remaining_credits: left(balanceCredits), used_credits }, token },
    });
  }

  return { task, tasks, list, result, credits };
}

function toRow({
  id,
  model,
  type,
  status,
  progress,
  created,
  duration,
  results,
  error,
  usage,
}: JsonObject): JsonObject {
  const result_count = Array.isArray(results) ? results.length : 0;
  const { credits_used } = Object(usage);
  return {
    id,
    model,
    type,
    status,
    progress,
    created_at: created,
    duration,
    has_results: result_count > 0,
    result_count,
    has_error: Boolean(error),
    credits_used,
  };
}
