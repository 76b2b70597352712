import type { ClientCall } from "../../client/context.js";
import { noDeadline, openDeadline, stopError, throwIfStopped } from "../../core/deadline.js";
import { ApiError, EvoLinkError, QuoteError } from "../../core/errors.js";
import { Exact, formatUsd, limitInUc, toMoney } from "../../core/money.js";
import { meaningOf } from "../../http/codes.js";
import type { OrderHandle } from "../../orders/handle.js";
import { priceUnder } from "../../pricing/price-request.js";
import { readRules } from "../../pricing/read-rules.js";
import { approve } from "../approve.js";
import type { Accepted, BatchGate } from "../attempt.js";
import { isRateLimit } from "../backoff.js";
import type { Outcome } from "../outcome.js";
import { isReplayed } from "../outcome.js";
import type { Item } from "../recall.js";
import { earlierAttempt } from "../recall.js";
import type { Sender } from "../send.js";
import type { BatchReport } from "./batch-report.js";

const MOST_UNKNOWN_IN_A_ROW = 5;
/** A batch that meets only 429s gives up after this long. */
const LONGEST_REFUSED_MS = 600_000;
/** How often a long batch looks at the rules, which the cache keeps for a minute. */
const CHECK_RULES_MS = 5000;

/** Decides whether a batch may begin another POST, and remembers why it stopped. */
export class BatchControl implements BatchGate {
  /** Why nothing more is started. */
  stopped: BatchReport["stopped"];
  readonly starting: ReturnType<typeof openDeadline>;
  readonly posting: ClientCall;
  readonly windowEndsAt: number;
  readonly #call: ClientCall;
  readonly #sender: Sender;
  readonly #items: Item[];
  #priceCheck: { at: number; done: Promise<void> };
  #lastAcceptedAt: number;
  #unknownInARow = 0;
  #reservedUc = new Exact(0);

  constructor(sender: Sender, items: Item[], windowEndsAt: number) {
    const { call } = sender;
    this.starting = openDeadline(call);
    this.posting = { ...call, ...noDeadline(call) };
    this.windowEndsAt = windowEndsAt;
    this.#call = call;
    this.#sender = sender;
    this.#items = items;
    this.#priceCheck = { at: call.clock.now(), done: Promise.resolve() };
    this.#lastAcceptedAt = call.clock.now();
  }

  waitsOut = (error: EvoLinkError): boolean => {
    if (isRateLimit(error) && this.#isRefusedTooLong()) this.#stop(error);
    return isRateLimit(error);
  };

  async checkStart(order: OrderHandle): Promise<void> {
    if (!this.stopped && !order.payload) {
      const now = this.#call.clock.now();
      if (now - this.#priceCheck.at >= CHECK_RULES_MS)
        this.#priceCheck = { at: now, done: this.#approveAgain() };
      await this.#priceCheck.done.catch((error: EvoLinkError) => this.#stop(error));
    }
    throwIfStopped(this.starting.signal);
  }

  /** Takes note of how an item ended, and stops the batch if it should not go on. */
  observe(outcome: Outcome<Accepted>): void {
    if (outcome.type === "accepted") {
      this.#accept(outcome.value);
      return;
    }
    const { type, error } = outcome;
    // Ignore replayed answers and conflicts: they describe an earlier attempt.
    if (isReplayed(error) || (error instanceof ApiError && error.status === 409)) return;
    if (error instanceof ApiError && meaningOf(error).general) this.#stop(error);
    if (error instanceof QuoteError) this.#stop(error);
    if (isRateLimit(error) && (type === "not_sent" || this.#isRefusedTooLong())) this.#stop(error);
    if (type === "unknown" && ++this.#unknownInARow >= MOST_UNKNOWN_IN_A_ROW) {
      const message = `${MOST_UNKNOWN_IN_A_ROW} outcomes in a row are unknown. ${error.message}`;
      this.#stop({ code: "outcome_unknown", message, retryable: error.retryable });
    }
  }

  /** The error for an item that the batch did not get to send. */
  notStarted(): EvoLinkError {
    const { signal } = this.#call;
    if (signal.aborted) this.#stop(stopError(signal));
    this.#stop({ code: "window_closed", message: "Its start window closed.", retryable: true });
    const { message, retryable } = this.stopped as NonNullable<BatchReport["stopped"]>;
    return new EvoLinkError(`The batch stopped before this item was sent. ${message}`, {
      code: "not_started",
      retryable,
      next_step: "Remove the cause, if there is one, and call again with the same inputs.",
    });
  }

  /** Throws if the model's rule has changed, and what is left to send no longer passes approval. */
  async #approveAgain(): Promise<void> {
    const { call, request, prepared, budgets } = this.#sender;
    if (!prepared?.rules) return;
    const { checked, rules: known } = prepared;
    const once = { ...call, maxRetries: 0 };
    const rules = await readRules(once, { model: checked.model }).catch(() => undefined);
    // If the same rates cannot be read now, the approval stands.
    if (!rules || rules.models === known.models || rules.price_scope !== known.price_scope) return;
    const repriced = { ...prepared, rules, priced: await priceUnder(call, rules, checked) };
    this.#sender.prepared = repriced;
    approve(repriced, request, this.#items.map(earlierAttempt), {
      now: call.clock.now(),
      hasBudgets: budgets.length > 0,
    });
  }

  #accept({ reserved_uc, approved, replayed }: Accepted): void {
    this.#lastAcceptedAt = this.#call.clock.now();
    if (!replayed) this.#unknownInARow = 0;
    this.#reservedUc = this.#reservedUc.plus(reserved_uc ?? approved?.uc ?? 0);
    const capUsd = this.#sender.request.max_cost_usd;
    if (capUsd === undefined || this.#reservedUc.lte(limitInUc(capUsd))) return;
    const reserved = formatUsd(toMoney(this.#reservedUc.toFixed()));
    const message = `The service has reserved ${reserved}, which is above max_cost_usd ${capUsd}.`;
    this.#stop({ code: "cost_exceeds_cap", message, retryable: false });
  }

  #isRefusedTooLong(): boolean {
    return this.#call.clock.now() - this.#lastAcceptedAt >= LONGEST_REFUSED_MS;
  }

  #stop({ code, message, retryable }: NonNullable<BatchReport["stopped"]>): void {
    this.stopped ??= { code, message, retryable };
    this.starting.abort();
  }
}
