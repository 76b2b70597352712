import { scheduleBatch } from "../batch/index.js";
import type { EvoLink } from "../client/client.js";
import { integer, parseArguments } from "../core/arguments.js";
import { type EvoLinkError, invalid, toEvoLinkError } from "../core/errors.js";
import { defined } from "../core/json.js";
import { Exact } from "../core/money.js";
import { isGeneratedId, newRequestId } from "../purchase/request.js";
import { withJointVerdict } from "../purchase/verdict.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { Bought, ModelNames } from "./buy-one.js";
import { buyOne, isRouted, optionsSchema } from "./buy-one.js";
import type { AiRequest } from "./options.js";
import { refuseSplit } from "./split-calls.js";
import type { AiCall, AiWarning } from "./types.js";

/** The tasks of one call that will give a result, and what to know of the others. */
export interface Purchases {
  /** The call's id. */
  id: string;
  bought: Bought[];
  warnings: AiWarning[];
}

const MOST_RESULTS = 100;
/** The longest id that the client takes, and the router. */
const LONGEST_ID = { plain: 200, routed: 190 };

/**
 * Buys the `n` results of a call as `n` tasks, each under an id of its own that a repeat finds again.
 * If some are paid and the others are certain not to come, it gives those that are.
 */
export async function buyAll(
  client: EvoLink,
  models: ModelNames,
  asked: AiRequest,
  call: AiCall & { webhookUrl?: string; seed?: number },
  mode: "run" | "submit",
): Promise<Purchases> {
  const given = parseArguments(
    optionsSchema,
    call.providerOptions?.evolink ?? {},
    "providerOptions.evolink",
  );
  const n = parseArguments(integer(1, MOST_RESULTS), asked.n, "n");
  const header = new Headers(defined(call.headers ?? {}) as HeadersInit).get("idempotency-key");
  const id = given.client_request_id ?? header ?? newRequestId();
  // Each part of a split call makes its own webhook first, which takes a moment.
  if (given.max_cost_usd || !isGenerated(id) || call.seed !== undefined)
    await refuseSplit(
      client.clock,
      [models, ...marksOf(call, id, mode)],
      call.webhookUrl ? 500 : 0,
    );
  const excess = idAt(id, n - 1).length - LONGEST_ID[isRouted(models) ? "routed" : "plain"];
  if (excess > 0)
    throw invalid(
      "client_request_id",
      `Must be at most ${id.length - excess} characters, to leave room for each task's number.`,
    );
  const share =
    given.max_cost_usd &&
    new Exact(given.max_cost_usd).div(n).toDecimalPlaces(30, Exact.ROUND_DOWN).toFixed();

  // The others wait until the first is accepted, so that what refuses them all has cost nothing.
  let onSubmit = (): void => undefined;
  const firstAccepted = new Promise<void>((resolve) => {
    onSubmit = resolve;
  });
  const buyAt = (index: number): Promise<Bought> => {
    const settings = {
      ...given,
      max_cost_usd: share,
      callback_url: call.webhookUrl,
      client_request_id: idAt(id, index),
    };
    return buyOne(
      client,
      models,
      withSeedOffset(asked, index),
      settings,
      { signal: call.abortSignal, onSubmit },
      mode,
    );
  };
  const first = buyAt(0);
  const mayGoOn = await Promise.race([firstAccepted, first]).then(() => true, isFailedTask);
  const outcomes = await scheduleBatch(
    Array.from({ length: mayGoOn ? n : 1 }),
    (_nothing, index) => (index === 0 ? first : buyAt(index)),
    {
      startWindowMs: Number.POSITIVE_INFINITY,
      stopWhen: (outcome) => outcome.status === "rejected" && !isFailedTask(outcome.reason),
    },
  );
  const bought = outcomes.flatMap((outcome) =>
    outcome.status === "fulfilled" ? outcome.value : [],
  );
  const errors = outcomes.flatMap((outcome) =>
    outcome.status === "rejected" ? toEvoLinkError(outcome.reason) : [],
  );
  return conclude({ id, bought, warnings: [] }, errors, n);
}

/** Gives what was bought, with a warning, if the rest is certain not to come. Otherwise it throws for the whole call. */
export function conclude(purchases: Purchases, errors: EvoLinkError[], n: number): Purchases {
  const { id, bought, warnings } = purchases;
  const isFinal = (error: EvoLinkError): boolean =>
    isFailedTask(error) ||
    error.code === "no_output" ||
    (error.charge === "none" && error.code !== "aborted");
  const open = errors.filter((error) => !isFinal(error));
  const [error, ...others] = open.length > 0 ? open : errors;
  if (!error) return purchases;
  const task_ids = [...bought, ...errors].flatMap(({ task_id }) => task_id ?? []);
  if (bought.length === 0 || open.length > 0) {
    const paid = [...bought, ...open].flatMap(({ task_id }) => task_id ?? []);
    throw withJointVerdict(
      [error, ...others],
      { paid, isGenerated: isGenerated(id) },
      { client_request_id: id, task_ids },
    );
  }
  const codes = [...new Set(errors.map(({ code }) => code))].join(", ");
  const message = `Only ${bought.length} of ${n} results were made (${codes}). The call ${id} has the tasks ${task_ids.join(", ")}.`;
  return { id, bought, warnings: [...warnings, { type: "other", message }] };
}

/** Whether this SDK or the AI SDK made the id, so that the same call would have another. */
export function isGenerated(id: string): boolean {
  return isGeneratedId(id) || id.startsWith("aisdk_vid_");
}

/** The parts of one call share their headers. Where each is started by itself, they share all but those. */
function marksOf(call: AiCall, id: string, mode: "run" | "submit"): unknown[] {
  if (mode === "run") return [call.headers ?? call];
  const { n: _n, webhookUrl: _url, headers: _headers, providerOptions, ...shared } = Object(call);
  return [isGenerated(id) || id, providerOptions?.evolink, ...Object.values(shared)];
}

function isFailedTask(error: unknown): boolean {
  return error instanceof TaskFailedError;
}

function idAt(id: string, index: number): string {
  return index === 0 ? id : `${id}.n${index + 1}`;
}

/** The same seed would give the same result each time. */
function withSeedOffset(asked: AiRequest, offset: number): AiRequest {
  const options = asked.options.map((option) =>
    option.field === "seed" && option.value !== undefined
      ? { ...option, value: Number(option.value) + offset }
      : option,
  );
  return { ...asked, options };
}
