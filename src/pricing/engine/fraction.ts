import { Unpriceable } from "./unpriceable.js";
import { spend } from "./work.js";

/** An exact rational in lowest terms, with `d` > 0. Decimals will not do: a live rule has the quantity 4/3. */
export interface Fraction {
  readonly n: bigint;
  readonly d: bigint;
}

export const ZERO: Fraction = { n: 0n, d: 1n };
export const ONE: Fraction = { n: 1n, d: 1n };

const WORD = 2n ** 64n;
const MAX_DIGITS = 4096;
const TOO_LARGE = /* @__PURE__ */ (() => 10n ** BigInt(MAX_DIGITS))();
const PLAIN_DECIMAL = /^-?(0|[1-9]\d*)(\.\d+)?$/;

export function isPlainDecimal(text: string): boolean {
  return text.length <= 128 && PLAIN_DECIMAL.test(text);
}

export function fraction(n: bigint, d = 1n): Fraction {
  if (d === 0n) throw new Unpriceable("The rule divides by zero.");
  if (abs(n) >= WORD) spend(n.toString(16).length / 8);
  const divisor = d === 1n ? 1n : gcd(n, d) * (d < 0n ? -1n : 1n);
  const result = { n: n / divisor, d: d / divisor };
  if (abs(result.n) >= TOO_LARGE || result.d >= TOO_LARGE) {
    throw new Unpriceable(`A number in the rule grows past ${MAX_DIGITS} digits.`);
  }
  return result;
}

export function fromDecimal(text: string): Fraction {
  if (!isPlainDecimal(text))
    throw new Unpriceable(`The rule needs a number, and got "${text.slice(0, 40)}".`);
  const point = text.indexOf(".");
  if (point < 0) return { n: BigInt(text), d: 1n };
  return fraction(BigInt(text.replace(".", "")), 10n ** BigInt(text.length - point - 1));
}

/** The text of a value: for a number, its shortest decimal form without an exponent. */
export function plainText(value: string | number | boolean): string {
  const text = String(value);
  if (typeof value !== "number" || !text.includes("e")) return text;
  const [mantissa = "", exponent] = text.replace("-", value < 0 ? "" : "-").split("e");
  const digits = mantissa.replace(".", "");
  const shift = Number(exponent);
  const plain = shift < 0 ? `0.${"0".repeat(-shift - 1)}${digits}` : digits.padEnd(shift + 1, "0");
  return value < 0 ? `-${plain}` : plain;
}

export const add = (a: Fraction, b: Fraction): Fraction =>
  fraction(a.n * b.d + b.n * a.d, a.d * b.d);
export const subtract = (a: Fraction, b: Fraction): Fraction =>
  fraction(a.n * b.d - b.n * a.d, a.d * b.d);
export const multiply = (a: Fraction, b: Fraction): Fraction => fraction(a.n * b.n, a.d * b.d);
export const divide = (a: Fraction, b: Fraction): Fraction => fraction(a.n * b.d, a.d * b.n);
export const min = (a: Fraction, b: Fraction): Fraction => (compare(a, b) <= 0 ? a : b);
export const max = (a: Fraction, b: Fraction): Fraction => (compare(a, b) >= 0 ? a : b);

/** Negative, zero or positive, as `a` is below, equal to or above `b`. */
export function compare(a: Fraction, b: Fraction): bigint {
  return a.n * b.d - b.n * a.d;
}

export function floor({ n, d }: Fraction): Fraction {
  return { n: n / d - (n % d < 0n ? 1n : 0n), d: 1n };
}

export function ceil({ n, d }: Fraction): Fraction {
  return { n: n / d + (n % d > 0n ? 1n : 0n), d: 1n };
}

/** To the nearest whole number, ties away from zero. */
export function halfUp({ n, d }: Fraction): Fraction {
  return { n: (2n * n + (n < 0n ? -d : d)) / (2n * d), d: 1n };
}

/** `7` or `7/4`. */
export function toRatio({ n, d }: Fraction): string {
  return d === 1n ? `${n}` : `${n}/${d}`;
}

/** `1.75` where a decimal is exact, else `4/3`. */
export function toExactText(value: Fraction): string {
  let places = 0;
  let rest = value.d;
  for (let factor = gcd(rest, 10n); factor > 1n; factor = gcd(rest, 10n)) {
    rest /= factor;
    places++;
  }
  if (places === 0 || rest !== 1n) return toRatio(value);
  const digits = (abs(value.n) * 10n ** BigInt(places)) / value.d;
  return `${value.n < 0n ? "-" : ""}${withPoint(digits, places)}`;
}

function abs(n: bigint): bigint {
  return n < 0n ? -n : n;
}

function gcd(a: bigint, b: bigint): bigint {
  let [x, y] = [abs(a), abs(b)];
  const cost = y < WORD ? 1 : y.toString(16).length / 8;
  while (y > 0n) {
    spend(cost);
    [x, y] = [y, x % y];
  }
  return x;
}

/** A whole number that is not negative, divided by ten `places` times, as exact text. */
function withPoint(whole: bigint, places: number): string {
  const digits = `${whole}`.padStart(places + 1, "0");
  return `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, "");
}
