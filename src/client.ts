import * as z from "zod/mini";
import { Account } from "./account/account.js";
import type { ModelReference } from "./catalog/reference.js";
import { loadReferences, referenceSchema } from "./catalog/references.js";
import type { Budget } from "./core/amounts.js";
import { integer, keyText, parseArguments, withMethods } from "./core/arguments.js";
import type { Clock } from "./core/clock.js";
import { systemClock } from "./core/clock.js";
import type { EvoLinkEvent } from "./core/events.js";
import { Files } from "./files/files.js";
import type { Probe } from "./files/probe.js";
import type { Store } from "./files/store-result.js";
import { Cache } from "./http/cache.js";
import { callback, milliseconds } from "./http/call.js";
import type { Credential, Fetch } from "./http/connection.js";
import { toBaseUrl } from "./http/urls.js";
import { budgetsSchema } from "./ledger/budget.js";
import type { ClientContext } from "./ledger/context.js";
import type { Journal } from "./ledger/journal.js";
import { requireOrders } from "./ledger/order-store.js";
import { Models } from "./models/models.js";
import { Budgets } from "./orders/budgets.js";
import { Orders } from "./orders/orders.js";
import { Pricing } from "./pricing/pricing.js";
import { Tasks } from "./tasks/tasks.js";

/** How to set up a client. All of it is optional. */
export interface EvoLinkOptions {
  /** The key, or a function for a token that rotates. Default, even for an explicit `undefined`: `EVOLINK_API_KEY`. */
  apiKey?: Credential;
  /** Your name for the account, so that quotes and journal entries outlive a change of key. */
  accountId?: string;
  /** An OAuth token is never sent to the files host. Default: `key` if the credential starts with `sk-`, else `oauth`. */
  credentialType?: "key" | "oauth";
  /** With or without `/v1`. Default: `EVOLINK_BASE_URL`, else `https://api.evolink.ai`. */
  baseUrl?: string;
  /** Default: `EVOLINK_FILES_BASE_URL`, else `https://files-api.evolink.ai`. */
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
  /** Keeps the results of completed tasks, whose own links expire. Its URL becomes `stored_url`. */
  store?: Store;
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
  store: callback,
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

/** Lets `withOptions` hand a context to the constructor. */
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

  /**
   * This client for one tenant: with another key or `accountId`, and with more budgets. It shares the
   * journal and the caches, so making one for each request costs next to nothing. An `apiKey` that
   * is given as `undefined` never falls back on another.
   *
   * @example
   * ```ts
   * const mine = evolink.withOptions({ apiKey: "sk-tenant", accountId: "tenant-7" });
   * ```
   */
  withOptions(options: Pick<EvoLinkOptions, "apiKey" | "accountId" | "budgets">): EvoLink {
    const { budgets = [], ...changes } = parseArguments(tenantSchema, options);
    if (budgets.length > 0) requireOrders(this.#context, "budgets");
    const token = {};
    const context = { ...this.#context, ...changes } as ClientContext;
    derived.set(token, {
      ...context,
      budgets: [...context.budgets, ...budgets],
      isTenant: context.accountId === undefined && (context.isTenant || "apiKey" in changes),
    });
    return new EvoLink(token);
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
  const baseUrl = (
    option: "baseUrl" | "filesBaseUrl",
    variable: string,
    fallback: string,
    version: RegExp,
  ): string => {
    const given = options[option]?.trim();
    return given
      ? toBaseUrl(given, option, version)
      : toBaseUrl(environment(variable) ?? fallback, variable, version);
  };
  return {
    apiKey: options.apiKey ?? environment("EVOLINK_API_KEY"),
    baseUrl: baseUrl("baseUrl", "EVOLINK_BASE_URL", "https://api.evolink.ai", /\/v1$/),
    filesBaseUrl: baseUrl(
      "filesBaseUrl",
      "EVOLINK_FILES_BASE_URL",
      "https://files-api.evolink.ai",
      /\/api\/v1(\/files)?$/,
    ),
    headers: Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]),
    ),
    references: loadReferences(options.references),
    cache: new Cache(clock),
    clock,
    probe: options.probe,
    store: options.store,
    onEvent: options.onEvent,
    budgets,
    serviceTime: { aheadMs: 0 },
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
