import type { Clock } from "../core/clock.js";
import { systemClock } from "../core/clock.js";
import { unlessStopped } from "../core/deadline.js";
import { SANDBOX_FETCH } from "../http/connection.js";
import type { Exchange, World } from "./exchange.js";
import { credentialOf, linkOriginOf, noRoute, refuse } from "./exchange.js";
import { withFault } from "./faults.js";
import { FileStore } from "./file-store.js";
import { RateLimiter } from "./limits.js";
import { ModelCatalog } from "./model-catalog.js";
import {
  DEFAULT_QUIRKS,
  DEFAULT_SETTINGS,
  type Fault,
  type LedgerEntry,
  type Quirks,
  type Route,
  type SandboxOptions,
  type SandboxRequest,
  type SandboxSettings,
} from "./options.js";
import { createSubmitRoute } from "./submit-route.js";
import { createTaskRoutes } from "./task-routes.js";
import { TaskStore } from "./task-store.js";
import { VirtualClock } from "./virtual-clock.js";

/** An EvoLink in memory. Nothing leaves the process, nothing is charged, and its prices are examples. */
export interface Sandbox {
  /** Serves both hosts by path alone, so it can be mounted under msw or an HTTP server. A client that is given it keeps its records apart from real ones. */
  fetch: (input: Request | URL | string, init?: RequestInit) => Promise<Response>;
  /** Give it to a client, so that both share one time and pauses take no real time. */
  clock: Clock;
  /** Every task that was made, in order. Entries are settled at each request, and by `advance`. */
  ledger: readonly LedgerEntry[];
  /** Every request, in order. */
  requests: readonly SandboxRequest[];
  /** May be changed at any time. */
  settings: SandboxSettings;
  /** May be changed at any time. */
  quirks: Quirks;
  /**
   * Moves the sandbox's clock forward.
   *
   * @example
   * ```ts
   * createSandbox().advance(25 * 3_600_000);
   * ```
   */
  advance: (ms: number) => void;
  /**
   * For the next `ms`, every request meets a fault: by default a 503, on all routes.
   *
   * @example
   * ```ts
   * createSandbox().outage(60_000, { routes: ["submit"] });
   * ```
   */
  outage: (ms: number, options?: { fault?: Fault; routes?: readonly Route[] }) => void;
  /**
   * Makes the next requests to a route go wrong, one for each fault.
   *
   * @example
   * ```ts
   * createSandbox().inject("submit", "drop_after", "rate_limit");
   * ```
   */
  inject: (route: Route, ...faults: Fault[]) => void;
}

type Entry = [
  route: Route,
  pattern: RegExp,
  access: "anyone" | "key" | "files",
  handle: (exchange: Exchange) => Response | Promise<Response>,
];

/** Creates a sandbox: the whole service, in memory. Any non-empty key is good. */
export function createSandbox(options: SandboxOptions = {}): Sandbox {
  const { rules, quirks, log, now = () => Date.now(), ...settings } = options;
  const clock = new VirtualClock(now);
  const world: World = {
    settings: { ...DEFAULT_SETTINGS, ...settings },
    quirks: { ...DEFAULT_QUIRKS, ...quirks },
    now: clock.now,
    clips: new Map(),
    setTimer: (callback, ms) => clock.setBackgroundTimer(callback, ms),
    sleep: (ms, signal) => {
      const pause = (clock.isInUse ? clock : systemClock).sleep(ms, signal);
      return signal ? unlessStopped(pause, signal) : pause;
    },
  };
  const taskStore = new TaskStore(world);
  const files = new FileStore(world);
  const routes = listRoutes(world, new ModelCatalog(world, rules), taskStore, files, log);
  const requests: SandboxRequest[] = [];
  const readLimiter = new RateLimiter();
  let outage: { until: number; fault: Fault; routes?: readonly Route[] } = {
    until: 0,
    fault: "server_error_before",
  };
  const isDown = (route: Route): boolean =>
    world.now() < outage.until && (outage.routes?.includes(route) ?? true);
  const injected = new Map<Route, Fault[]>();

  const fetch: Sandbox["fetch"] = async (input, init) => {
    const whole =
      typeof input === "string" || input instanceof URL ? new Request(input, init) : input;
    const request = whole === input && init ? withInit(whole, init) : whole;
    const signal = init?.signal ?? whole.signal;
    signal.throwIfAborted();
    const url = new URL(request.url);
    const line = `${request.method} ${url.pathname}`;
    const [route, pattern, access, handle] =
      routes.find((entry) => entry[1].test(line)) ?? (["unknown", /^/, "anyone", noRoute] as const);
    const seen = {
      route,
      method: request.method,
      path: url.pathname + url.search,
      idempotency_key: request.headers.get("idempotency-key"),
    };
    requests.push(seen);
    taskStore.settle();

    const credential = credentialOf(request.headers);
    const exchange: Exchange = {
      request,
      url,
      parameter: decodeURIComponent(pattern.exec(line)?.[1] ?? ""),
      credential,
      account: world.settings.accountOf?.(credential) ?? "",
      fault:
        injected.get(route)?.shift() ??
        (isDown(route) ? outage.fault : world.settings.faults?.(seen)),
      linkOrigin: linkOriginOf(url),
    };
    const work = (): Response | Promise<Response> => {
      if (access === "key" && !exchange.credential)
        return refuse(world, 401, "unauthorized", "An API key is needed.");
      const limited =
        (route === "task" || route === "tasks") &&
        readLimiter.check(world, world.settings.readLimit);
      return limited || (access === "files" && files.authenticate(exchange)) || handle(exchange);
    };
    const response = await unlessStopped(withFault(world, exchange.fault, signal, work), signal);
    response.headers.set("date", new Date(world.now()).toUTCString());
    return response;
  };

  return {
    fetch: Object.assign(fetch, { [SANDBOX_FETCH]: true }),
    clock,
    ledger: taskStore.ledger,
    requests,
    settings: world.settings,
    quirks: world.quirks,
    advance: (ms) => {
      clock.advance(ms);
      taskStore.settle();
    },
    outage: (ms, { fault = "server_error_before", routes } = {}) => {
      outage = { until: world.now() + ms, fault, routes };
    },
    inject: (route, ...faults) => {
      injected.set(route, [...(injected.get(route) ?? []), ...faults]);
    },
  };
}

/** As with `fetch`, what `init` says replaces what the request says. */
function withInit(request: Request, { method, headers, body }: RequestInit): Exchange["request"] {
  return {
    url: request.url,
    method: method ?? request.method,
    headers: headers ? new Headers(headers) : request.headers,
    text: async () => (typeof body === "string" ? body : request.text()),
    formData: () => request.formData(),
  };
}

function listRoutes(
  world: World,
  catalog: ModelCatalog,
  taskStore: TaskStore,
  files: FileStore,
  log: SandboxOptions["log"],
): Entry[] {
  const { task, tasks, list, result, credits } = createTaskRoutes(world, taskStore);
  return [
    [
      "submit",
      /^POST \/v1\/(image|video|audio)s\/generations$/,
      "key",
      createSubmitRoute(world, catalog, taskStore, log),
    ],
    ["tasks", /^POST \/v1\/tasks\/batch$/, "key", tasks],
    ["task", /^GET \/v1\/tasks\/([^/]+)$/, "key", task],
    ["list", /^GET \/v1\/tasks$/, "key", list],
    ["credits", /^GET \/v1\/credits$/, "key", credits],
    ["models", /^GET \/v1\/models$/, "key", () => catalog.allowed()],
    ["catalog", /^GET \/v1\/catalog\/models$/, "anyone", () => catalog.catalog()],
    ["health", /^GET \/v1\/catalog\/health$/, "anyone", () => catalog.health()],
    [
      "rules",
      /^GET \/v1\/catalog\/(?:models\/([^/]+)\/)?pricing-rules$/,
      "anyone",
      (exchange) => catalog.rules(exchange, "public_default"),
    ],
    [
      "account_rules",
      /^GET \/v1\/pricing-rules(?:\/([^/]+))?$/,
      "key",
      (exchange) => catalog.rules(exchange, "account"),
    ],
    ["upload_token", /^POST \/v1\/files\/upload-token$/, "key", () => files.token()],
    [
      "upload",
      /^POST \/api\/v1\/files\/upload\/(url|base64|stream)$/,
      "files",
      (exchange) => files.upload(exchange),
    ],
    [
      "receipt",
      /^GET \/api\/v1\/files\/upload-receipts\/([^/]+)$/,
      "files",
      (exchange) => files.receipt(exchange),
    ],
    [
      "files",
      /^(?:GET(?=.*\/(?:list|quota)$)|DELETE) \/api\/v1\/files\/([^/]+)$/,
      "files",
      (exchange) => files.manage(exchange),
    ],
    ["result", /^GET \/results\/([^/]+)\/\d+\.\w+$/, "anyone", result],
    ["result", /^GET \/files\/(.+)$/, "anyone", (exchange) => files.serve(exchange)],
  ];
}
