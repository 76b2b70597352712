import type { Money } from "../core/amounts.js";
import type { JsonObject } from "../core/json.js";

/**
 * Something to go wrong. With `…_before` the service never sees the request; with `…_after` it has done the work.
 * An object is a refusal of your own, given before any work.
 */
export type Fault =
  | "connection_refused"
  | "drop_before"
  | "drop_after"
  | "stall_before"
  | "stall_after"
  | "server_error_before"
  | "server_error_after"
  | "html_after"
  | "empty_after"
  | "rate_limit"
  | "rate_limit_retry_after"
  | "key_expired"
  | "success_false"
  | "stored_server_error"
  | "id_only"
  | "unknown_status"
  | "shift_rows"
  | { status: number; code: string; headers?: Record<string, string> };

/** The routes of the simulated service. */
export type Route =
  | "submit"
  | "task"
  | "tasks"
  | "list"
  | "credits"
  | "models"
  | "catalog"
  | "health"
  | "rules"
  | "account_rules"
  | "upload_token"
  | "upload"
  | "receipt"
  | "files"
  | "result"
  | "unknown";

/** A request that reached the sandbox, or would have but for a fault. */
export interface SandboxRequest {
  /** What it asks for. */
  route: Route;
  /** The HTTP method. */
  method: string;
  /** Its path and query. */
  path: string;
  /** The `Idempotency-Key` header. */
  idempotency_key: string | null;
}

/** One task, and the money that it moved. */
export interface LedgerEntry {
  /** The task. */
  task_id: string;
  /** The key that it was submitted under. */
  idempotency_key: string | null;
  /** Canonical. */
  model: string;
  /** The body, without `model`. */
  input: JsonObject;
  /** `reserved` while it runs; then `charged`, or `refunded` if it did not complete. */
  state: "reserved" | "charged" | "refunded";
  /** What was reserved, charged or refunded. */
  amount: Money;
}

/**
 * How a task ends. Three complete, and are charged, in other ways than usual: `no_output` has no
 * results, `songs` has two tracks with their covers as Suno gives them, and `voice` has only
 * `result_data`. `content_failure` fails for its content.
 */
export type TaskOutcome =
  "completed" | "no_output" | "songs" | "voice" | "failed" | "content_failure" | "cancelled";

/** What is not known of the real service. Test under both answers, so that no guess hardens into a fact. */
export interface Quirks {
  /** Whose idempotency keys are told apart. Default: `account`. */
  keyScope: "account" | "api_key";
  /** The node takes no notice of idempotency keys, so every repeat is a new task. Default: `false`. */
  ignoresKeys: boolean;
  /** Bodies under one key are compared as JSON and not as bytes. Default: `false`. */
  normalisesJson: boolean;
  /** What a malformed idempotency key gets. Default: `refused`. */
  malformedKey: "refused" | "ignored";
  /** What the repeat of a stored 5xx gets. Default: `replayed`. */
  storedServerError: "replayed" | "paid_outcome_unknown";
  /** A parameter that the reference lacks is refused. Default: `false`. */
  refusesUnknownFields: boolean;
  /** A submit may name a model by its alias. Default: `true`. */
  acceptsAliases: boolean;
  /** A batch read or a list shows a task's present state, and not only the last that a single read saw. Default: `true`. */
  batchReadRefreshes: boolean;
  /** The largest page of the task list. Default: 50. */
  maxPageSize: number;
  /** How long tasks stay readable. Default: for ever. */
  taskRetentionHours: number;
  /** A cancelled task is charged. Default: `false`. */
  chargesCancelled: boolean;
  /** Tasks carry `billing`. Default: `false`. */
  billing: boolean;
  /** A task's absent members come as `null`. Default: `false`. */
  nullForAbsent: boolean;
  /** Error codes come in upper case. Default: `false`. */
  upperCaseCodes: boolean;
  /** The account's own pricing route exists. Default: `true`. */
  accountPrices: boolean;
  /** How long result links last. Default: 24. */
  resultHours: number;
  /** How long uploads last. Default: 72. */
  uploadHours: number;
  /** An upload under the same name and path gets the same URL. Default: `true`. */
  stableUploadUrls: boolean;
  /** Who may read upload receipts. Default: `anyone`. */
  receipts: "anyone" | "upload_token" | "nobody";
  /** The routes that list and delete files exist. Default: `true`. */
  fileManagement: boolean;
  /** The files host refuses with HTTP 200. Default: `true`. */
  filesRefuseWith200: boolean;
}

/** A limit on requests. Past it, the answer is a 429. */
export interface RateLimit {
  /** How many are let through in a period. */
  requests: number;
  /** Default: 60,000. */
  periodMs?: number;
  /** A `fixed` window frees all its room at once. Default: `sliding`. */
  window?: "sliding" | "fixed";
  /** The 429 carries `Retry-After`. Default: `true`. */
  retryAfter?: boolean;
}

/** What the simulated service is like. Through `sandbox.settings`, each can be changed while it runs. */
export interface SandboxSettings {
  /** Names the account of a key. Each has its own tasks, history, idempotency keys and spending. Default: one for all. */
  accountOf?: (key: string) => string;
  /** What an account holds before any task. Default: 100,000. */
  balanceCredits: number;
  /** The key's total limit. Default: none. */
  keyLimitCredits?: number;
  /** The key's daily limit. Default: none. */
  dailyLimitCredits?: number;
  /** The only models that the key may use. Default: all. */
  allowedModels?: readonly string[];
  /** Models whose health is down. */
  unavailableModels?: readonly string[];
  /** Multiplies every rate, as for a price rise. Default: 1. */
  priceFactor: number;
  /** Multiplies the account's own rates, as for a discount. Default: 1. */
  accountFactor: number;
  /** Multiplies what a completed task is billed, for a bill above its estimate. Default: 1. */
  billFactor?: number | ((entry: LedgerEntry) => number);
  /** How long after it completes a task shows its bill. Default: 0. */
  billDelaySeconds?: number;
  /** How long a task takes. Default: 1. */
  taskSeconds: number | ((entry: LedgerEntry) => number);
  /** How long a submit takes to answer, once the task is made. Default: 0. */
  submitMs: number;
  /** Limits submits. Default: none. */
  submitLimit?: RateLimit;
  /** Limits reads of tasks. Default: none. */
  readLimit?: RateLimit;
  /** Limits the tasks that run at once. `retryAfter` defaults to `false`. Default: none. */
  runningLimit?: { tasks: number; retryAfter?: boolean };
  /** How long a clip is taken to be if the sandbox does not hold it. Default: 5. */
  clipSeconds?: number | ((url: string) => number);
  /** How a task ends. Default: `completed`. */
  outcome?: (entry: LedgerEntry) => TaskOutcome | undefined;
  /** Chooses a fault for any request. */
  faults?: (request: SandboxRequest) => Fault | undefined;
  /** Called with what a callback would hold, when the sandbox notices that a task has ended. */
  onCallback?: (url: string, task: JsonObject) => void;
  /**
   * Gets each callback as the service's `Request`, as soon as its task ends. One that throws or
   * answers other than 2xx is called three more times, after 1, 2 and 4 seconds.
   */
  callbackHandler?: (request: Request) => unknown;
}

/** How to set up a sandbox. */
export interface SandboxOptions extends Partial<SandboxSettings> {
  /** A pricing-rules document, as text or parsed, in place of the example prices. */
  rules?: unknown;
  /** The clock, in Unix milliseconds. Default: `Date.now`. */
  now?: () => number;
  /** Lets tasks outlast the process. */
  log?: {
    /** The lines of earlier runs, which it replays. */
    lines: readonly string[];
    /** Called with one line for each new submit. */
    append: (line: string) => void;
  };
  /** Answers to what is unknown. */
  quirks?: Partial<Quirks>;
}

export const DEFAULT_SETTINGS: SandboxSettings = {
  balanceCredits: 100_000,
  priceFactor: 1,
  accountFactor: 1,
  taskSeconds: 1,
  submitMs: 0,
};

export const DEFAULT_QUIRKS: Quirks = {
  keyScope: "account",
  ignoresKeys: false,
  normalisesJson: false,
  malformedKey: "refused",
  storedServerError: "replayed",
  refusesUnknownFields: false,
  acceptsAliases: true,
  batchReadRefreshes: true,
  maxPageSize: 50,
  taskRetentionHours: Number.POSITIVE_INFINITY,
  chargesCancelled: false,
  billing: false,
  nullForAbsent: false,
  upperCaseCodes: false,
  accountPrices: true,
  resultHours: 24,
  uploadHours: 72,
  stableUploadUrls: true,
  receipts: "anyone",
  fileManagement: true,
  filesRefuseWith200: true,
};
