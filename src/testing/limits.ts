import type { World } from "./exchange.js";
import { errorBody, json } from "./exchange.js";
import type { RateLimit } from "./options.js";

/** Acts out `submitLimit` and `readLimit`: at most so many requests in any period. */
export class RateLimiter {
  /** When each request that still counts was let through, oldest first. */
  readonly #times: number[] = [];

  /** A 429, or nothing if the request may go. Refused requests do not count. */
  check(world: World, limit: RateLimit | undefined): Response | undefined {
    if (!limit) return undefined;
    const { requests, periodMs = 60_000, window = "sliding", retryAfter = true } = limit;
    const now = world.now();
    const freeAt = (time: number): number =>
      (window === "fixed" ? time - (time % periodMs) : time) + periodMs;
    while (this.#times.length > 0 && freeAt(this.#times[0] as number) <= now) this.#times.shift();
    if (this.#times.length >= requests)
      return tooMany(world, retryAfter ? freeAt(this.#times[0] ?? now) - now : undefined);
    this.#times.push(now);
    return undefined;
  }
}

export function tooMany(world: World, retryAfterMs: number | undefined): Response {
  const body = errorBody(world, "rate_limit_exceeded", "Too many requests.");
  return json(
    body,
    429,
    retryAfterMs === undefined ? {} : { "retry-after": `${Math.ceil(retryAfterMs / 1000)}` },
  );
}
