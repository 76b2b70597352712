/** An amount in three units, as decimal strings. 1 USD = 68 credits = 680,000 UC. */
export interface Money {
  /** The service's own unit. Exact; use it for arithmetic. */
  uc: string;
  /** Exact. */
  credits: string;
  /** Rounded half up to 8 decimals. */
  usd: string;
}

/** A limit on spending that many calls share. */
export interface Budget {
  /** Your name for it, such as `user:7`: 1 to 200 characters. */
  id: string;
  /** In dollars, from 0 to 1,000,000,000. */
  limit_usd: number | string;
  /** When it starts afresh. Default: never. */
  per?: "day" | "month";
  /** An IANA name such as `Europe/Berlin`, for where the day begins. Default: `UTC`. */
  time_zone?: string;
}

/** Where a budget stands in the present period. */
export interface BudgetStatus {
  /** As it was given. */
  limit: Money;
  /** What ended tasks have cost. It can pass the limit. */
  spent: Money;
  /** What is set aside for running tasks and unknown outcomes. */
  held: Money;
  /** What is left, and never less than zero. */
  remaining: Money;
  /** When the next period begins, in ISO 8601; `null` without `per`. */
  resets_at: string | null;
}
