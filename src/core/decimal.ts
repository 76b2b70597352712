import { Decimal as FullDecimal } from "decimal.js";

type Value = Decimal | number | string;

/** The part of decimal.js that the SDK uses. The build keeps only the methods that this file lists. */
export interface Decimal {
  abs(): Decimal;
  cmp(other: Value): number;
  decimalPlaces(): number;
  div(other: Value): Decimal;
  gt(other: Value): boolean;
  gte(other: Value): boolean;
  isNaN(): boolean;
  isNegative(): boolean;
  lt(other: Value): boolean;
  lte(other: Value): boolean;
  minus(other: Value): Decimal;
  plus(other: Value): Decimal;
  round(): Decimal;
  times(other: Value): Decimal;
  toDecimalPlaces(places: number, rounding?: number): Decimal;
  toFixed(places?: number): string;
  toNumber(): number;
  toSignificantDigits(digits: number): Decimal;
}

interface DecimalConstructor {
  new (value: Value): Decimal;
  readonly ROUND_DOWN: number;
  min(...values: Value[]): Decimal;
  sum(...values: Value[]): Decimal;
}

// A private constructor, since an application may configure the shared one.
export const Exact = /* @__PURE__ */ FullDecimal.clone({
  defaults: true,
  precision: 48,
}) as DecimalConstructor;
