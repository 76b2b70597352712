import { noDeadline, openDeadline, stopError, throwIfStopped } from "../core/deadline.js";
import { ApiError, EvoLinkError, QuoteError } from "../core/errors.js";
import { Exact, formatUsd, toMoney } from "../core/money.js";
import { meaningOf } from "../http/codes.js";
import type { ApprovedOrder } from "./approve.js";
import { recordedPayload } from "./approve.js";
import { isRateLimit } from "./backoff.js";
import type { BatchReport } from "./batch-report.js";
import type { ClientCall } from "./context.js";
import type { Outcome } from "./outcome.js";
import { isReplayed } from "./outcome.js";
import type { Item } from "./recall.js";
import type { Accepted } from "./record.js";

const MOST_UNKNOWN_IN_A_ROW = 5;
/** A batch that meets only 429s gives up after this long. */
const LONGEST_DROUGHT_MS = 600_000;

/** Decides whether a batch may begin another POST, and remembers why it stopped. */
export class BatchControl {
  /** Why nothing more is started. */
  stopped: BatchReport["stopped"];
  /** Fires when the batch stops, which ends any pause before a POST. */
  readonly starting: ReturnType<typeof openDeadline>;
  /** What a POST runs under. Nothing interrupts it. */
  readonly posting: ClientCall;
  readonly windowEndsAt: number;
  readonly #call: ClientCall;
  readonly #order: ApprovedOrder;
  #lastAcceptedAt: number;
  #unknownInARow = 0;
  #reservedUc = new Exact(0);

  constructor(call: ClientCall, order: ApprovedOrder, windowEndsAt: number) {
    this.starting = openDeadline(call);
    this.posting = { ...call, ...noDeadline(call) };
    this.windowEndsAt = windowEndsAt;
    this.#call = call;
    this.#order = order;
    this.#lastAcceptedAt = call.clock.now();
  }

  /** Whether to send an item again after this error, without counting it as a retry. */
  sitsOut = (error: EvoLinkError): boolean => {
    if (isRateLimit(error) && this.#isDry()) this.#stop(error);
    return isRateLimit(error);
  };

  /** Throws if no POST may begin. */
  async checkStart(item: Item): Promise<void> {
    if (!this.stopped && !recordedPayload(item.history))
      await this.#order.approveAgain?.().catch((error: EvoLinkError) => this.#stop(error));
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
    if (isRateLimit(error) && (type === "not_sent" || this.#isDry())) this.#stop(error);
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

  #accept({ reserved_uc, approved, replayed }: Accepted): void {
    this.#lastAcceptedAt = this.#call.clock.now();
    if (!replayed) this.#unknownInARow = 0;
    this.#reservedUc = this.#reservedUc.plus(reserved_uc ?? approved?.uc ?? 0);
    const { capUsd } = this.#order;
    if (capUsd === undefined || this.#reservedUc.lte(toMoney(capUsd, "usd").uc)) return;
    const reserved = formatUsd(toMoney(this.#reservedUc.toFixed()));
    const message = `The service has reserved ${reserved}, which is above max_cost_usd ${capUsd}.`;
    this.#stop({ code: "cost_exceeds_cap", message, retryable: false });
  }

  #isDry(): boolean {
    return this.#call.clock.now() - this.#lastAcceptedAt >= LONGEST_DROUGHT_MS;
  }

  #stop({ code, message, retryable }: NonNullable<BatchReport["stopped"]>): void {
    this.stopped ??= { code, message, retryable };
    this.starting.abort();
  }
}
