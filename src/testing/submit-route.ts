import { validateInput } from "../catalog/validate.js";
import { describeProblem, messageOf } from "../core/errors.js";
import { isObject, type JsonObject, parseJson, sortedJson } from "../core/json.js";
import { UC_PER } from "../core/money.js";
import { publicUrlFault } from "../http/urls.js";
import { type Exchange, errorBody, HOUR_MS, json, refuse, type World } from "./exchange.js";
import { RateLimiter, tooMany } from "./limits.js";
import type { CatalogModel, ModelCatalog } from "./model-catalog.js";
import type { TaskStore } from "./task-store.js";

type Reply = [status: number, body: unknown];

interface StoredKey {
  fingerprint: string;
  firstSeenAt: number;
  /** Absent while the first request is in flight. */
  reply?: Reply;
}

/** The paid routes, with their idempotency keys. */
export function createSubmitRoute(
  world: World,
  catalog: ModelCatalog,
  taskStore: TaskStore,
): (exchange: Exchange) => Promise<Response> {
  const keys = new Map<string, StoredKey>();
  const limiter = new RateLimiter();
  const no = (status: number, code: string, message: string, extra?: object): Reply => [
    status,
    errorBody(world, code, message, extra),
  ];

  function repeat({ fingerprint, reply }: StoredKey, sent: string): Response {
    if (fingerprint !== sent)
      return refuse(world, 409, "idempotency_conflict", "The key belongs to another request.");
    if (!reply || (reply[0] >= 500 && world.quirks.storedServerError === "paid_outcome_unknown")) {
      return refuse(
        world,
        409,
        "paid_outcome_unknown",
        "The first request under this key is not resolved.",
      );
    }
    return json(reply[1], reply[0], { "idempotency-replayed": "true" });
  }

  function faultOf(
    { reference }: CatalogModel,
    input: JsonObject,
    callbackUrl: unknown,
  ): string | undefined {
    const isTolerated = (message: string): boolean =>
      message.startsWith("Unknown name") && !world.quirks.refusesUnknownFields;
    const problem =
      reference &&
      validateInput(reference, input).find(({ soft, message }) => !soft && !isTolerated(message));
    if (problem) return describeProblem(problem);
    return callbackUrl === undefined ? undefined : publicUrlFault(String(callbackUrl));
  }

  function limitReached(uc: number): Reply | undefined {
    const { balanceCredits, keyLimitCredits, dailyLimitCredits } = world.settings;
    const limits: [credits: number | undefined, spentUc: number, code: string][] = [
      [keyLimitCredits, taskStore.spentUc, "key_quota_exhausted"],
      [dailyLimitCredits, taskStore.spentTodayUc, "key_daily_quota_exhausted"],
      [balanceCredits, taskStore.spentUc, "insufficient_quota"],
    ];
    const reached = limits.find(
      ([credits, spentUc]) =>
        credits !== undefined && spentUc + uc > Math.round(credits * UC_PER.credits),
    );
    return (
      reached &&
      no(402, reached[2], "Not enough credits.", { estimated_credits: uc / UC_PER.credits })
    );
  }

  function accept(
    { parameter, linkOrigin, fault }: Exchange,
    body: unknown,
    idempotency_key: string | null,
  ): Reply {
    if (!isObject(body) || typeof body.model !== "string")
      return no(400, "invalid_request", "The body must be JSON with a model.");
    const { model, ...sent } = body;
    const { callback_url, ...input } = sent;
    const product = catalog.find(model);
    if (product?.type !== parameter || (product.id !== model && !world.quirks.acceptsAliases)) {
      return no(400, "invalid_request", `There is no ${parameter} model ${model}.`);
    }
    if (!catalog.isAllowed(product))
      return no(403, "key_model_not_allowed", "The key may not use this model.");
    if (world.settings.unavailableModels?.includes(product.id))
      return no(503, "no_available_channel", "The model is down.");
    const problem = faultOf(product, input, callback_url);
    if (problem) return no(400, "invalid_parameters", problem);

    let uc: string;
    try {
      uc = catalog.priceUc(product, input);
    } catch (error) {
      return no(400, "invalid_parameters", messageOf(error));
    }
    const refusal = limitReached(Number(uc));
    if (refusal) return refusal;
    const simulated = taskStore.start(
      { model: product.id, input: sent, idempotency_key },
      uc,
      product.type,
      linkOrigin,
    );
    if (fault === "stored_server_error")
      return no(500, "internal_error", "Failed after the task was made.");
    return [
      200,
      fault === "id_only"
        ? { id: simulated.entry.task_id }
        : taskStore.view(simulated, simulated.createdAt - 1),
    ];
  }

  return async (exchange) => {
    const { request, credential, parameter } = exchange;
    const { quirks, settings, now } = world;
    const text = await request.text();
    const body = parseJson(text);
    const key = request.headers.get("idempotency-key");
    const isValid = key !== null && /^[A-Za-z0-9._-]{16,96}$/.test(key);
    if (key !== null && !isValid && quirks.malformedKey === "refused")
      return refuse(world, 400, "invalid_request", "Bad Idempotency-Key.");

    const name = `${quirks.keyScope === "api_key" ? credential : ""} ${key}`;
    const stored: StoredKey = {
      fingerprint: `${parameter} ${quirks.normalisesJson ? sortedJson(body) : text}`,
      firstSeenAt: now(),
    };
    const known = keys.get(name);
    if (known && now() - known.firstSeenAt < 24 * HOUR_MS) return repeat(known, stored.fingerprint);
    const { runningLimit, submitLimit } = settings;
    const { count, nextEnd } = taskStore.running;
    if (runningLimit && count >= runningLimit.tasks)
      return tooMany(world, runningLimit.retryAfter ? nextEnd - now() : undefined);
    const limited = limiter.check(world, submitLimit);
    if (limited) return limited;
    if (isValid && !quirks.ignoresKeys) keys.set(name, stored);

    const reply = accept(exchange, body, key);
    if (settings.submitMs > 0) await world.sleep(settings.submitMs);
    stored.reply = reply;
    if (reply[0] === 402) keys.delete(name);
    return json(reply[1], reply[0]);
  };
}
