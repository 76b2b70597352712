import { json, refuse, type World } from "./exchange.js";
import type { Fault } from "./options.js";

type Effect = (world: World, signal: AbortSignal) => Response | Promise<Response>;

const html =
  (status: number): Effect =>
  () =>
    new Response("<html><body>Gateway</body></html>", {
      status,
      headers: { "content-type": "text/html" },
    });

const drop =
  (code: string): Effect =>
  () =>
    Promise.reject(
      new TypeError("fetch failed", { cause: Object.assign(new Error(code), { code }) }),
    );

const BEFORE: Partial<Record<Extract<Fault, string>, Effect>> = {
  connection_refused: drop("ECONNREFUSED"),
  drop_before: drop("ECONNRESET"),
  stall_before: (world, signal) =>
    world.sleep(Number.POSITIVE_INFINITY, signal).then(() => drop("ETIMEDOUT")(world, signal)),
  server_error_before: (world) => refuse(world, 503, "service_unavailable", "Try again later."),
  rate_limit: (world) => refuse(world, 429, "rate_limit_exceeded", "Too many requests."),
  rate_limit_retry_after: () =>
    json({ error: { code: "rate_limit_exceeded", message: "Too many requests." } }, 429, {
      "retry-after": "1",
    }),
  key_expired: (world) => refuse(world, 401, "key_expired", "The key has expired."),
  success_false: () =>
    json({ success: false, code: 500, msg: "Simulated failure.", message: "Simulated failure." }),
};

const AFTER: typeof BEFORE = {
  drop_after: drop("ECONNRESET"),
  stall_after: (world, signal) => {
    const start = (stream: ReadableStreamDefaultController): Promise<void> => {
      stream.enqueue(new TextEncoder().encode("{"));
      return world.sleep(Number.POSITIVE_INFINITY, signal);
    };
    return new Response(new ReadableStream({ start }));
  },
  server_error_after: html(524),
  html_after: html(200),
  empty_after: () => json({}),
};

/** Wraps the work of a route in a fault. The faults that are not listed here are acted out by their routes. */
export async function withFault(
  world: World,
  fault: Fault | undefined,
  signal: AbortSignal,
  work: () => Response | Promise<Response>,
): Promise<Response> {
  if (fault === undefined) return work();
  if (typeof fault === "object")
    return json(
      { error: { code: fault.code, message: "Simulated refusal." } },
      fault.status,
      fault.headers,
    );
  const before = BEFORE[fault];
  if (before) return before(world, signal);
  const response = await work();
  return AFTER[fault]?.(world, signal) ?? response;
}
