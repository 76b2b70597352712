import * as z from "zod/mini";
import { setTimer } from "../core/clock.js";
import { sleep } from "../core/deadline.js";
import { ConnectionError } from "../core/errors.js";
import { Entry, entryKey } from "../journal/journal.js";
import type { OrderHandle } from "./handle.js";
import type { Attempt } from "./record.js";
import { isTooOld } from "./resend.js";

/** Version 1 of an attempt's heartbeat. It is kept apart from the order, or each beat would rewrite the body. */
const beatSchema = z.object({ version: z.literal(1), at: z.number() });

const BEAT_MS = 2000;
/** A worker that has been silent for this long is taken for dead. */
const SILENCE_MS = 10_000;
/** Clocks differ between workers, so even an attempt that looks old is watched for this long. */
const LEAST_WATCH_MS = 3000;
const LONGEST_WATCH_MS = 900_000;

/** Runs a POST, and tells other workers meanwhile that its attempt is alive. */
export function withHeartbeat<T>(
  order: OrderHandle,
  attempt: Attempt,
  post: () => Promise<T>,
): Promise<T> {
  const { clock } = order.call;
  const beat = (): void => {
    heartbeatOf(order, attempt)
      .write({ version: 1, at: clock.now() })
      .catch(() => undefined);
    cancel = setTimer(clock, beat, BEAT_MS);
  };
  let cancel = setTimer(clock, beat, BEAT_MS);
  return post().finally(() => cancel());
}

/** Whether another worker's POST is in flight, as far as one look can tell. */
export async function isBeingSent(order: OrderHandle): Promise<boolean> {
  const attempt = rivalAttempt(order);
  return (
    attempt !== undefined &&
    order.call.clock.now() - (await lastSignOf(order, attempt)) < SILENCE_MS
  );
}

/** Waits while another worker's attempt is alive. False if the order has changed meanwhile. */
export async function waitForRival(order: OrderHandle): Promise<boolean> {
  const { call } = order;
  const attempt = rivalAttempt(order);
  if (!attempt) return true;
  let [lastSign, silentMs] = [attempt.started_at, 0];
  const giveUpAt = call.clock.now() + LONGEST_WATCH_MS;
  for (let pause = 20; call.clock.now() <= giveUpAt; pause = Math.min(pause * 2, 500)) {
    const sign = await lastSignOf(order, attempt);
    if (sign !== lastSign) [lastSign, silentMs] = [sign, 0];
    const isOld = call.clock.now() - lastSign >= SILENCE_MS;
    if (silentMs >= (isOld ? LEAST_WATCH_MS : SILENCE_MS)) return true;
    await sleep(pause, call);
    silentMs += pause;
    if (rivalAttempt(await order.refresh())?.number !== attempt.number) return false;
  }
  throw new ConnectionError("Another worker has been sending this request for 15 minutes.", {
    code: "timeout",
    next_step: "Repeat the call later.",
  });
}

function rivalAttempt({ call, open, own, record }: OrderHandle): Attempt | undefined {
  const latest = open.at(-1);
  if (!latest || latest.ended_at || latest.number + 1 !== record?.attempt_count) return undefined;
  return latest.token === own?.attempt.token || isTooOld(call, latest) ? undefined : latest;
}

async function lastSignOf(order: OrderHandle, attempt: Attempt): Promise<number> {
  return (await heartbeatOf(order, attempt).read())?.at ?? attempt.started_at;
}

function heartbeatOf(
  { call, id }: OrderHandle,
  { number }: Attempt,
): Entry<z.output<typeof beatSchema>> {
  return new Entry(
    call,
    entryKey(call, call.account.scopes[0], id, `heartbeat/${number}`),
    beatSchema,
  );
}
