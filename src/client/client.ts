import * as z from "zod/mini";
import { Account } from "../account/account.js";
import type { ModelReference } from "../catalog/reference.js";
import { loadReferences, referenceSchema } from "../catalog/references.js";
import type { Budget } from "../core/amounts.js";
import { integer, keyText, parseArguments, withMethods } from "../core/arguments.js";
import type { Clock } from "../core/clock.js";
import { systemClock } from "../core/clock.js";
import { invalid } from "../core/errors.js";
import type { Alert, EvoLinkEvent } from "../core/events.js";
import { Files } from "../files/files.js";
import type { Probe } from "../files/probe.js";
import type { ResultStore, Store } from "../files/store-result.js";
import { Cache } from "../http/cache.js";
import { callback, milliseconds } from "../http/call.js";
import type { Credential, Fetch } from "../http/connection.js";
import { SANDBOX_FETCH } from "../http/connection.js";
import { toBaseUrl } from "../http/urls.js";
import { journalOfLast } from "../journal/memory.js";
import type { Journal } from "../journal/storage.js";
import { requireOrders } from "../journal/storage.js";
import { Models } from "../models/models.js";
import { budgetsSchema } from "../orders/budget.js";
import { Budgets } from "../orders/budgets.js";
import { Orders } from "../orders/orders.js";
import { Pricing } from "../pricing/pricing.js";
import { Tasks } from "../tasks/tasks.js";
import type { ClientContext } from "./context.js";

/** How to set up a client. All of it is optional. */
export interface EvoLinkOptions {
  /** The key, or a function for one account's changing token, which with a journal needs an `accountId`. Only if the option is absent: `EVOLINK_API_KEY`. */
  apiKey?: Credential;
  /** Your name for the account. The first name of a key keeps all that the key has stored, and outlives a change of key. */
  accountId?: string;
  /** An OAuth token is never sent to the files host. Default: `key` if the credential starts with `sk-`, else `oauth`. */
  credentialType?: "key" | "oauth";
  /** With or without `/v1`. Default: `EVOLINK_BASE_URL`, else `https://api.evolink.ai`. */
  baseUrl?: string;
  /** Default: `EVOLINK_FILES_BASE_URL`, else `https://files-api.evolink.ai` if `baseUrl` is EvoLink's. */
  filesBaseUrl?: string;
  /** Default: the global `fetch`, as it is at each request. */
  fetch?: Fetch;
  /** Sent to both of EvoLink's hosts, and never to a result link. */
  headers?: Record<string, string>;
  /** Bounds one attempt, body included. Default: 30 s for a read, 180 s for a submit, 900 s for an upload. Node's own `fetch` waits 300 s at most for an answer. */
  requestTimeoutMs?: number;
  /** Retries after a transient failure. With 0, a submit is exactly one POST. Default: 2. */
  maxRetries?: number;
  /** Remembers paid requests across crashes and processes. With any but `memoryJournal()`, `client_request_id` is required. */
  journal?: Journal;
  /** References to add to the bundled ones, or to replace them by id. */
  references?: readonly ModelReference[];
  /** Budgets for every paid call. They need a journal that keeps orders. */
  budgets?: readonly Budget[];
  /** Keeps the results of completed tasks, whose own links expire. Give `{ put, get, delete }`, or only a function that gives a public URL. */
  store?: Store | ResultStore;
  /** Tells the app's owner of what needs a person. If it throws, it is called again later. Default: `console.warn`. */
  onAlert?: (alert: Alert) => unknown;
  /** Called as things happen, for logs and traces. What it throws changes nothing. */
  onEvent?: (event: EvoLinkEvent) => unknown;
  /** From `createProbe` in `evolink-sdk/media`. With it, requests are priced and checked from their files. */
  probe?: Probe;
  /** The time and the pauses. In tests, `sandbox.clock` makes pauses take no real time. */
  clock?: Clock;
}

const optionsSchema = z.strictObject({
  apiKey: z.optional(
    z.custom(
      (key) => ["string", "function"].includes(typeof key),
      "Expected a string or a function",
    ),
  ),
  accountId: z.optional(keyText(1, 100)),
  credentialType: z.optional(z.enum(["key", "oauth"])),
  baseUrl: z.optional(z.string()),
  filesBaseUrl: z.optional(z.string()),
  fetch: callback,
  probe: callback,
  budgets: budgetsSchema,
  store: z.union([callback, withMethods("put")], "Expected a function, or an object with put"),
  onAlert: callback,
  onEvent: callback,
  headers: z.optional(
    z.record(
      z.string().check(z.regex(/^[\w!#$%&'*+.^`|~-]+$/)),
      z.string().check(z.regex(/^[\t -~]*$/)),
    ),
  ),
  requestTimeoutMs: z.optional(milliseconds),
  maxRetries: z.optional(integer(0, 100)),
  journal: withMethods("get", "set"),
  clock: withMethods("now", "sleep"),
  references: z.optional(z.array(referenceSchema)),
});

const tenantSchema = z.pick(optionsSchema, { apiKey: true, accountId: true, budgets: true });

/** How many ids a client remembers by itself. */
const REMEMBERED_IDS = 10_000;

/** Lets `derive` hand a context to the constructor. */
const derived = new WeakMap<EvoLinkOptions, ClientContext>();

/**
 * A client for EvoLink. Constructing one does no I/O and needs no key.
 *
 * @example
 * ```ts
 * const evolink = new EvoLink();
 * const task = await evolink.tasks.run({ model: "z-image-turbo", input: { prompt: "a paper lighthouse" }, max_cost_usd: 0.05 });
 * ```
 */
export class EvoLink {
  /** Find and describe models. */
  readonly models: Models;
  /** Know the price. */
  readonly pricing: Pricing;
  /** Generate, wait, and look back. */
  readonly tasks: Tasks;
  /** Upload references and download results. */
  readonly files: Files;
  /** Balance and usage. */
  readonly account: Account;
  /** The record of every paid request. */
  readonly orders: Orders;
  /** What the budgets have left. */
  readonly budgets: Budgets;

  /** @internal */
  readonly clock: Clock;
  readonly #context: ClientContext;

  constructor(options: EvoLinkOptions = {}) {
    const context = derived.get(options) ?? createContext(options);
    this.#context = context;
    this.clock = context.clock;
    this.models = new Models(context);
    this.pricing = new Pricing(context);
    this.tasks = new Tasks(context);
    this.files = new Files(context);
    this.account = new Account(context);
    this.orders = new Orders(context);
    this.budgets = new Budgets(context);
  }

  /** @internal For the entries that are built on a client. */
  getContext(): ClientContext {
    return this.#context;
  }

  /** @internal This client, with a part of its context changed. */
  derive(changes: Partial<ClientContext>): EvoLink {
    const token = {};
    derived.set(token, { ...this.#context, ...changes });
    return new EvoLink(token);
  }

  /**
   * This client for one tenant: with another key or `accountId`, and with more budgets. It shares the
   * journal and the caches, so making one for each request costs next to nothing. This client's
   * budgets bound all of its tenants together. With a journal, another `apiKey` needs its own `accountId`.
   *
   * @example
   * ```ts
   * const mine = evolink.withOptions({ apiKey: "sk-tenant", accountId: "tenant-7" });
   * ```
   */
  withOptions(options: Pick<EvoLinkOptions, "apiKey" | "accountId" | "budgets">): EvoLink {
    const { budgets = [], ...changes } = parseArguments(tenantSchema, options);
    const parent = this.#context;
    if (budgets.length > 0) requireOrders(parent, "budgets");
    const hasOwnKey = "apiKey" in changes && changes.apiKey !== parent.apiKey;
    const hasOwnName = "accountId" in changes && changes.accountId !== parent.accountId;
    if ("accountId" in changes && changes.accountId === undefined)
      throw invalid("accountId", "Is undefined, so this tenant would share its parent's orders.");
    if (hasOwnKey && parent.journal && !("accountId" in changes))
      throw invalid(
        "accountId",
        "Is required with another apiKey, so that the journal keeps the accounts apart.",
      );
    const { apiKey, accountId, tenantOn, isKeyless } = parent;
    const declaredBy =
      hasOwnKey || hasOwnName ? { apiKey, accountId, tenantOn, isKeyless } : undefined;
    const context = { ...parent, ...changes } as ClientContext;
    if (hasOwnKey)
      Object.assign(context, {
        accountId: changes.accountId,
        tenantOn: "own key",
        isKeyless: false,
        parent: undefined,
      });
    else if (hasOwnName)
      Object.assign(context, { tenantOn: "parent's key", parent: parent.parent ?? declaredBy });
    context.budgets = [
      ...parent.budgets.map((budget) => ({
        ...budget,
        declaredBy: budget.declaredBy ?? declaredBy,
      })),
      ...budgets,
    ];
    return this.derive(context);
  }
}

function createContext(options: EvoLinkOptions): ClientContext {
  const { budgets = [] } = parseArguments(optionsSchema, options);
  if (budgets.length > 0) requireOrders({ journal: options.journal }, "budgets");
  const {
    accountId,
    credentialType,
    fetch,
    journal,
    requestTimeoutMs,
    maxRetries = 2,
    headers = {},
    clock = systemClock,
  } = options;
  if (journal && typeof options.apiKey === "function" && accountId === undefined)
    throw invalid(
      "accountId",
      "Is required with a journal and an apiKey function, since its token may change.",
    );
  const apiKey = "apiKey" in options ? options.apiKey : environment("EVOLINK_API_KEY");
  const hostOf = (
    option: "baseUrl" | "filesBaseUrl",
    variable: string,
    version: RegExp,
  ): string | undefined => {
    const given = options[option]?.trim();
    const url = given || environment(variable);
    return url && toBaseUrl(url, given ? option : variable, version);
  };
  const baseUrl = hostOf("baseUrl", "EVOLINK_BASE_URL", /\/v1$/) ?? "https://api.evolink.ai";
  const isEvoLink = new URL(baseUrl).hostname.endsWith(".evolink.ai");
  return {
    apiKey,
    isKeyless: !apiKey && !("apiKey" in options),
    tenantOn: undefined,
    accounts: new Map(),
    memory: journalOfLast(REMEMBERED_IDS),
    service: SANDBOX_FETCH in Object(fetch ?? globalThis.fetch) ? `sandbox ${baseUrl}` : baseUrl,
    baseUrl,
    filesBaseUrl:
      hostOf("filesBaseUrl", "EVOLINK_FILES_BASE_URL", /\/api\/v1(\/files)?$/) ??
      (isEvoLink ? "https://files-api.evolink.ai" : undefined),
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
    ),
    references: loadReferences(options.references),
    cache: new Cache(clock),
    clock,
    probe: options.probe,
    store: options.store,
    onEvent: options.onEvent,
    onAlert:
      options.onAlert ?? (({ code, message }) => console.warn(`evolink-sdk: ${code}: ${message}`)),
    budgets,
    serviceTime: {},
    accountId,
    credentialType,
    fetch,
    journal,
    requestTimeoutMs,
    maxRetries,
  };
}

function environment(name: string): string | undefined {
  try {
    return globalThis.process?.env?.[name]?.trim() || undefined;
  } catch {
    // Deno throws unless it may read the environment.
    return undefined;
  }
}
