import type { ClientContext } from "../client/context.js";
import { type CallOptions, runCall } from "../http/call.js";
import { type Balance, readBalance } from "./balance.js";
import { readUsage, type Usage, type UsageParams } from "./usage.js";

/** The account's money. */
export class Account {
  readonly #context: ClientContext;

  /** @internal */
  constructor(context: ClientContext) {
    this.#context = context;
  }

  /**
   * Reads the balance and the key's limits.
   *
   * @example
   * ```ts
   * console.log(formatUsd((await evolink.account.balance()).balance));
   * ```
   */
  balance(options?: CallOptions): Promise<Balance> {
    return runCall(this.#context, options, readBalance);
  }

  /**
   * Sums the costs that the account's recent tasks report, and says how much of the history it
   * saw.
   *
   * @example
   * ```ts
   * const { totals, coverage } = await evolink.account.usage({ since: "7d" });
   * ```
   */
  usage(params: UsageParams = {}, options?: CallOptions): Promise<Usage> {
    return runCall(this.#context, options, (call) => readUsage(call, params));
  }
}
