import { Decimal } from "decimal.js";
import type { Money } from "./amounts.js";
import { invalid } from "./errors.js";

/** A unit that an amount can be given in. */
export type MoneyUnit = "uc" | "credits" | "cny" | "usd";

export const UC_PER: Record<MoneyUnit, number> = {
  uc: 1,
  credits: 10_000,
  cny: 100_000,
  usd: 680_000,
};

// A private constructor, since an application may configure the shared one.
export const Exact: Decimal.Constructor = /* @__PURE__ */ Decimal.clone({
  defaults: true,
  precision: 48,
});

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/i;

/** Reads a finite number or decimal string; anything else gives `undefined`. */
export function parseAmount(value: unknown): Decimal | undefined {
  if (typeof value !== "number" && typeof value !== "string") return undefined;
  const text = String(value).trim();
  return text.length <= 128 && DECIMAL.test(text) ? new Exact(text) : undefined;
}

/**
 * Converts an amount to {@link Money}.
 *
 * @example
 * ```ts
 * toMoney("0.05", "usd"); // { uc: "34000", credits: "3.4", usd: "0.05" }
 * ```
 */
export function toMoney(amount: number | string, unit: MoneyUnit = "uc"): Money {
  const parsed = parseAmount(amount);
  if (!parsed) throw invalid("amount", `${String(amount)} is not a decimal number.`);
  return fromUc(unit === "uc" ? parsed : parsed.times(UC_PER[unit]));
}

/** Adds amounts exactly, converting once. */
export function sumMoney(amounts: readonly Money[]): Money {
  return fromUc(amounts.reduce((sum, { uc }) => sum.plus(uc), new Exact(0)));
}

/** Adds amounts in UC. It gives `null` if one of them is unknown. */
export function sumOf(amounts: (string | null | undefined)[]): Money | null {
  return amounts.every((uc) => typeof uc === "string")
    ? sumMoney(amounts.map((uc) => toMoney(uc)))
    : null;
}

/** Shows an amount in dollars with three significant digits or whole cents: `$0.00382`, `$12.50`. */
export function formatUsd({ usd }: Money): string {
  const amount = new Exact(usd);
  const shown = amount.abs().lt(1) ? amount.toSignificantDigits(3) : amount.toDecimalPlaces(2);
  return `${shown.isNegative() ? "-" : ""}$${shown.abs().toFixed(Math.max(2, shown.decimalPlaces()))}`;
}

/** A limit in dollars, in UC. A limit that is copied from `Money.usd` may have been rounded down. */
export function limitInUc(usd: number | string): Decimal {
  const limit = new Exact(String(usd).trim());
  const uc = limit.times(UC_PER.usd);
  return limit.gte(fromUc(uc.ceil()).usd) ? uc.ceil() : uc;
}

/** An amount in credits from an answer of the service. What is absent or malformed is unknown, not zero. */
export function creditsOrNull(value: unknown): Money | null {
  const credits = parseAmount(value);
  return credits ? fromUc(credits.times(UC_PER.credits)) : null;
}

function fromUc(uc: Decimal): Money {
  return {
    uc: uc.toFixed(),
    credits: uc.div(UC_PER.credits).toFixed(),
    usd: uc.div(UC_PER.usd).toDecimalPlaces(8).toFixed(),
  };
}
