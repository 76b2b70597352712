import type { EvoLink } from "../client.js";
import type { ErrorJson } from "../core/errors.js";
import {
  ApiError,
  EvoLinkError,
  InvalidInputError,
  invalid,
  QuoteError,
  toEvoLinkError,
  withFields,
} from "../core/errors.js";
import type { CallOptions } from "../http/call.js";
import type { Order } from "../ledger/order.js";
import { isRateLimit } from "../purchase/backoff.js";
import type { Submission } from "../purchase/batch/batch-report.js";
import { isReplayed } from "../purchase/outcome.js";
import type { GenerationRequest } from "../purchase/request.js";
import { withVerdict } from "../purchase/verdict.js";
import { wasCharged } from "../service/task.js";
import type { Resolution } from "../tasks/resolve.js";
import type { PurchasedTask } from "../tasks/run.js";
import { TaskFailedError } from "../tasks/task-errors.js";
import type { ModelChoice, ParsedJob } from "./job.js";
import type { Candidate, Plan } from "./plan.js";
import { findReference, planJob, toCandidate } from "./plan.js";

/** One model that was tried. */
export interface RoutedAttempt {
  /** `null` if the journal cannot tell. */
  model: string | null;
  /** `null` if it was refused. */
  task_id: string | null;
  /** Why it cost nothing; `null` for the one that has the result. */
  error: ErrorJson | null;
}

/** The attempt of a job that is running or has completed. */
export interface RoutedSubmission extends Submission {
  /** The model that has it. */
  model: string;
  /** Every model that was tried, this one last. */
  attempts: RoutedAttempt[];
}

/** The result of a job. */
export interface RoutedTask
  extends Pick<RoutedSubmission, "model" | "attempts" | "client_request_id"> {
  /** Completed. */
  task: PurchasedTask;
}

/** Buys under one id, or follows a task that is known. It gives the task's id with its own result, and throws if the task has failed. */
export type Buy<T> = (
  request: GenerationRequest,
  knownTaskId?: string,
) => Promise<{ task_id: string; client_request_id: string; value: T }>;

/** More turns than any job needs. It only stops workers that keep outrunning each other. */
const MOST_TURNS = 100;

/**
 * Tries one model after another, and buys at most one result however often it is repeated.
 *
 * The attempts are numbered, and the next number is used only once the service would refuse every
 * repeat of this one: its task has failed, or its refusal is stored under its key. After any other
 * refusal the next model is sent under the same id, where only one request can ever be accepted.
 */
export class Fallback<T> {
  readonly #client: EvoLink;
  readonly #job: ParsedJob;
  readonly #options: () => CallOptions;
  readonly #buy: Buy<T>;
  readonly #attempts: RoutedAttempt[] = [];
  readonly #tried = new Set<string>();

  #id: string | undefined;
  #number = 1;
  #plan: Plan | undefined;
  /** The last request that was refused under the present number. */
  #refused: Candidate | undefined;
  #lastError: EvoLinkError | undefined;

  constructor(client: EvoLink, job: ParsedJob, options: () => CallOptions, buy: Buy<T>) {
    this.#client = client;
    this.#job = job;
    this.#options = options;
    this.#buy = buy;
    this.#id = job.client_request_id;
  }

  async run(): Promise<{ value: T } & Omit<RoutedTask, "task">> {
    try {
      for (let turns = 0; turns < MOST_TURNS; turns++) {
        const order = await this.#latestOrder();
        const isLive = order !== null && order.state !== "refused";

        if (order && !isLive) this.#refused ??= this.#candidateFor(order);
        const bought = await this.#attempt(
          isLive ? this.#candidateFor(order) : await this.#nextCandidate(),
          isLive ? order : null,
        );
        if (bought)
          return { ...bought, attempts: this.#attempts, client_request_id: this.#id as string };
      }
      throw this.#lastError;
    } catch (thrown) {
      const error = toEvoLinkError(thrown);
      const retryable =
        error.retryable && (this.#job.client_request_id !== undefined || error.charge === "none");
      const fields = { client_request_id: this.#id, retryable, attempts: this.#attempts };
      throw withFields(error, fields);
    }
  }

  /** Gives nothing if another turn is needed. */
  async #attempt(
    candidate: Candidate | undefined,
    order: Order | null,
    known?: string,
  ): Promise<{ value: T; model: string } | undefined> {
    if (!candidate) throw this.#cannotRepeat(order as Order);
    const { model, input } = candidate;
    const { max_cost_usd, budgets, metadata, callback_url, media_seconds } = this.#job;
    const terms = { max_cost_usd, budgets, metadata, callback_url, media_seconds };
    try {
      const { task_id, client_request_id, value } = await this.#buy(
        { model, input, ...terms, client_request_id: this.#idOf(this.#number) },
        known,
      );
      this.#id ??= client_request_id;
      this.#attempts.push({ model, task_id, error: null });
      return { value, model };
    } catch (thrown) {
      const error = toEvoLinkError(thrown);
      this.#id ??= error.client_request_id;
      this.#lastError = error;
      if (error.code === "idempotency_conflict")
        return this.#afterConflict(error, candidate, order);
      if (error.code === "id_retired") return this.#skipRetired(error);
      const isConfirmation = candidate === this.#refused && this.#tried.has(model);
      if (!isConfirmation)
        this.#attempts.push({ model, task_id: error.task_id ?? null, error: error.toJSON() });
      this.#tried.add(model);
      if (!costNothing(error)) throw error;
      if (error instanceof TaskFailedError || (isReplayed(error) && (await this.#retire())))
        this.#advance();
      else this.#refused = candidate;
      return undefined;
    }
  }

  /** The service forgets a stored refusal after a day, so the journal must remember it. False if a rival is sending. */
  async #retire(): Promise<boolean> {
    try {
      await this.#resolve({ retire: true });
      return true;
    } catch (error) {
      if (toEvoLinkError(error).code === "idempotency_conflict") return false;
      throw error;
    }
  }

  #skipRetired(error: EvoLinkError): undefined {
    const model = this.#refused?.model ?? null;
    if (!model || !this.#tried.has(model))
      this.#attempts.push({ model, task_id: null, error: error.toJSON() });
    this.#tried.add(model ?? "");
    this.#advance();
  }

  async #resolve(resolution: Resolution): Promise<void> {
    await this.#client.tasks
      .resolve(this.#idOf(this.#number) as string, resolution, this.#options())
      .catch(ignoreNoJournal);
  }

  async #afterConflict(
    error: EvoLinkError,
    candidate: Candidate,
    order: Order | null,
  ): Promise<{ value: T; model: string } | undefined> {
    // The journal knows of another worker's attempt, which the next turn follows.
    if (error instanceof InvalidInputError && !order) return undefined;
    // A model that has left the list has taken its own parameters with it, so its task is followed as it is.
    if (order?.task_id && this.#job.models && !this.#choiceFor(order))
      return this.#attempt(candidate, order, order.task_id);
    const refused = this.#refused;
    if (error instanceof InvalidInputError || !refused || refused === candidate) throw error;
    // The key is taken, perhaps by the stored refusal. Only a replay of that refusal proves it.
    await this.#resolve({ abandon: true });
    return this.#attempt(refused, null);
  }

  /** The order under the highest number that has one. It is `null` without a journal. */
  async #latestOrder(): Promise<Order | null> {
    let order = await this.#orderOf(this.#number);
    while (order) {
      const next = await this.#orderOf(this.#number + 1);
      if (!next) break;
      const { model, task_id, state } = order;
      const message = `An earlier call moved on from this attempt, which is ${state}.`;
      const error = new EvoLinkError(message, {
        code: task_id ? "task_failed" : "refused",
        next_step: "See the next attempt.",
      });
      this.#attempts.push({ model, task_id, error: error.toJSON() });
      this.#tried.add(this.#candidateFor(order)?.model ?? "");
      this.#advance();
      order = next;
    }
    return order;
  }

  async #orderOf(number: number): Promise<Order | null> {
    const id = this.#idOf(number);
    if (id === undefined) return null;
    try {
      return (await this.#client.orders.get(id, this.#options()).catch(ignoreNoJournal)) ?? null;
    } catch (error) {
      throw withVerdict(
        { type: "not_sent", error: toEvoLinkError(error) },
        { isUnresolved: true },
        {},
      );
    }
  }

  async #nextCandidate(): Promise<Candidate> {
    this.#plan ??= await planJob(this.#client, this.#job, this.#options());
    const next = this.#plan.ranked.find(({ model }) => !this.#tried.has(model));
    if (next && this.#attempts.length < this.#job.max_attempts) return next;
    throw this.#lastError ?? nothingFits(this.#plan);
  }

  /** What an earlier call sent for an order, whether or not its model would be chosen today. */
  #candidateFor(order: Order): Candidate | undefined {
    const choice = this.#choiceFor(order) ?? order.model ?? "";
    const candidate = toCandidate(this.#client.models.references(), this.#job, choice);
    return "input" in candidate ? candidate : undefined;
  }

  #choiceFor({ model }: Order): ModelChoice | undefined {
    const references = this.#client.models.references();
    const reference = findReference(references, model ?? "");
    return this.#job.models?.find(
      (choice) =>
        findReference(references, typeof choice === "string" ? choice : choice.model) === reference,
    );
  }

  #cannotRepeat({ task_id, model }: Order): EvoLinkError {
    const error = invalid(
      "client_request_id",
      `Was already used for another job, on ${model}.`,
      "idempotency_conflict",
    );
    return withVerdict(
      { type: "not_sent", error },
      { task_id: task_id ?? undefined, isUnresolved: true },
      {},
    );
  }

  #advance(): void {
    this.#number++;
    this.#refused = undefined;
  }

  #idOf(number: number): string | undefined {
    return number === 1 ? this.#id : `${this.#id}.try${number}`;
  }
}

/** Refused for want of capacity or access, or failed for a reason that another model may not share. */
function costNothing(error: EvoLinkError): boolean {
  if (error instanceof TaskFailedError)
    return (
      error.task.status === "failed" &&
      !wasCharged(error.task) &&
      !/content|moderation|sensitive|policy|safety/.test(error.code)
    );
  if (!(error instanceof ApiError) || error.charge !== "none") return false;
  return (
    isRateLimit(error) ||
    error.details.no_available_service === true ||
    /^(key_model_not_allowed|model_access_denied)$/.test(error.code)
  );
}

function ignoreNoJournal(error: unknown): undefined {
  if (error instanceof InvalidInputError && error.problems[0]?.path === "journal") return undefined;
  throw error;
}

function nothingFits({ excluded }: Plan): EvoLinkError {
  const priced = excluded.filter(({ estimate }) => estimate?.total);
  const [cheapest] = priced.sort(
    (a, b) => Number(a.estimate?.total?.uc) - Number(b.estimate?.total?.uc),
  );
  const next_step = "See router.plan for the reason of each model.";
  if (cheapest)
    return new QuoteError(`${cheapest.reason} No other model costs less. Nothing was sent.`, {
      code: "cost_exceeds_cap",
      next_step,
    });
  const problems = excluded.map(({ model, reason }) => ({ path: model, message: reason }));
  return new InvalidInputError(
    [{ path: "input", message: "No model can do this job." }, ...problems],
    { code: "no_model_fits", next_step },
  );
}
