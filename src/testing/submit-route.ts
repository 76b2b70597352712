import { validateInput } from "../catalog/validate.js";
import { describeProblem, messageOf } from "../core/errors.js";
import { isObject, type JsonObject, parseJson, sortedJson } from "../core/json.js";
import { UC_PER } from "../core/money.js";
import { publicUrlFault } from "../http/urls.js";
import type { Exchange, World } from "./exchange.js";
import { credentialOf, errorBody, HOUR_MS, json, linkOriginOf, refuse } from "./exchange.js";
import { RateLimiter, tooMany } from "./limits.js";
import type { CatalogModel, ModelCatalog } from "./model-catalog.js";
import type { SandboxOptions } from "./options.js";
import type { TaskStore } from "./task-store.js";

type Reply = [status: number, body: unknown];

interface StoredKey {
  fingerprint: string;
  firstSeenAt: number;
  /** Absent while the first request is in flight. */
  reply?: Reply;
}

type Submit = Pick<Exchange, "url" | "account" | "fault"> & { text: string; key: string | null };

/** The paid routes, with their idempotency keys. */
export function createSubmitRoute(
  world: World,
  catalog: ModelCatalog,
  taskStore: TaskStore,
  log: SandboxOptions["log"],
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

  function limitReached(account: string, uc: number): Reply | undefined {
    const { balanceCredits, keyLimitCredits, dailyLimitCredits } = world.settings;
    const { inAll, today } = taskStore.spentBy(account);
    const limits: [credits: number | undefined, spentUc: number, code: string][] = [
      [keyLimitCredits, inAll, "key_quota_exhausted"],
      [dailyLimitCredits, today, "key_daily_quota_exhausted"],
      [balanceCredits, inAll, "insufficient_quota"],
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

  function accept({ url, account, fault, text, key }: Submit, createdAt: number): Reply {
    const body = parseJson(text);
    const type = /(\w+)s\/generations$/.exec(url.pathname)?.[1];
    if (!isObject(body) || typeof body.model !== "string")
      return no(400, "invalid_request", "The body must be JSON with a model.");
    const { model, ...sent } = body;
    const { callback_url, ...input } = sent;
    const product = catalog.find(model);
    if (
      !product ||
      product.type !== type ||
      (product.id !== model && !world.quirks.acceptsAliases)
    ) {
      return no(400, "invalid_request", `There is no ${type} model ${model}.`);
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
    const refusal = limitReached(account, Number(uc));
    if (refusal) return refusal;
    const simulated = taskStore.start(
      { model: product.id, input: sent, idempotency_key: key },
      uc,
      { account, type: product.type, linkOrigin: linkOriginOf(url), createdAt },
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

  /** What is stored under a submit's key, or else the record to store there. */
  function lookUp(
    { url, text }: Submit,
    name: string,
    at: number,
  ): { known?: StoredKey; fresh: StoredKey } {
    const body = world.quirks.normalisesJson ? sortedJson(parseJson(text)) : text;
    const fresh = { fingerprint: `${url.pathname} ${body}`, firstSeenAt: at };
    const known = keys.get(name);
    return known && at - known.firstSeenAt < 24 * HOUR_MS ? { known, fresh } : { fresh };
  }

  // Each is replayed at its logged time, so that its task gets the same id in every run.
  for (const line of log?.lines.filter(Boolean) ?? []) {
    const { at, url, body: text, ...logged } = JSON.parse(line);
    const headers = new Headers(logged.headers);
    const { account = world.settings.accountOf?.(credentialOf(headers)) ?? "" } = logged;
    const key = headers.get("idempotency-key");
    const submit = { url: new URL(url), account, fault: undefined, text, key };
    const { known, fresh } = lookUp(submit, `${account} ${key}`, at);
    if (!known || !key) keys.set(`${account} ${key}`, { ...fresh, reply: accept(submit, at) });
  }

  return async (exchange) => {
    const { request, credential, account } = exchange;
    const { quirks, settings, now } = world;
    const key = request.headers.get("idempotency-key");
    const submit = { ...exchange, text: await request.text(), key };
    const isValid = key !== null && /^[A-Za-z0-9._-]{16,96}$/.test(key);
    if (key !== null && !isValid && quirks.malformedKey === "refused")
      return refuse(world, 400, "invalid_request", "Bad Idempotency-Key.");

    const at = now();
    const name = `${quirks.keyScope === "api_key" ? credential : account} ${key}`;
    const { known, fresh } = lookUp(submit, name, at);
    if (known && isValid) return repeat(known, fresh.fingerprint);
    const { runningLimit, submitLimit } = settings;
    const { count, nextEnd } = taskStore.running;
    if (runningLimit && count >= runningLimit.tasks)
      return tooMany(world, runningLimit.retryAfter ? nextEnd - now() : undefined);
    const limited = limiter.check(world, submitLimit);
    if (limited) return limited;
    if (isValid && !quirks.ignoresKeys) keys.set(name, fresh);

    const reply = accept(submit, at);
    const headers = key ? { "idempotency-key": key } : {};
    if (reply[0] === 200)
      log?.append(JSON.stringify({ at, url: request.url, account, headers, body: submit.text }));
    if (settings.submitMs > 0) await world.sleep(settings.submitMs);
    fresh.reply = reply;
    if (reply[0] === 402) keys.delete(name);
    return json(reply[1], reply[0]);
  };
}
