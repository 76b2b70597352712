import { setTimer } from "../core/clock.js";
import { sleep } from "../core/deadline.js";
import { ConnectionError, type EvoLinkError } from "../core/errors.js";
import type { ClientCall } from "./context.js";
import type { Attempt } from "./records.js";
import type { RequestLog } from "./request-log.js";

const BEAT_MS = 2000;
/** A worker that has been silent for this long is taken for dead. */
export const SILENCE_MS = 10_000;
/** Clocks differ between workers, so even an attempt that looks old is watched for this long. */
const LEAST_WATCH_MS = 3000;
const LONGEST_WATCH_MS = 900_000;

/** Runs a POST, and tells other workers meanwhile that its attempt is alive. */
export async function withHeartbeat<T extends { type: string }>(
  { clock, journal }: ClientCall,
  log: RequestLog,
  number: number,
  run: () => Promise<T>,
): Promise<T> {
  if (!journal) return run();
  let written: Promise<void> | undefined;
  const beat = (): void => {
    written = log.beat(number, false);
    cancel = setTimer(clock, beat, BEAT_MS);
  };
  let cancel = setTimer(clock, beat, BEAT_MS);
  const outcome = await run().finally(() => cancel());
  // Any other outcome is about to be recorded, which ends the attempt just as well.
  if (outcome.type === "unknown") await Promise.resolve(written).then(() => log.beat(number, true));
  return outcome;
}

/** Waits while another worker's attempt is alive. False if the history has changed meanwhile. */
export async function waitWhileAlive(
  call: ClientCall,
  log: RequestLog,
  { number, started_at }: Attempt,
): Promise<boolean> {
  let lastSign = started_at;
  let silentMs = 0;
  const giveUpAt = call.clock.now() + LONGEST_WATCH_MS;
  for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
    if (call.clock.now() > giveUpAt) throw stillInFlight();
    const beat = await log.get(`heartbeat/${number}`);
    if (beat && beat.at !== lastSign) [lastSign, silentMs] = [beat.at, 0];
    const isOld = call.clock.now() - lastSign >= SILENCE_MS;
    if (beat?.ended || silentMs >= (isOld ? LEAST_WATCH_MS : SILENCE_MS)) return true;
    await sleep(pause, call);
    silentMs += pause;
    if (await log.get("accepted")) return false;
    const { open, next } = await log.readAttempts();
    if (next !== number + 1 || open.at(-1)?.number !== number) return false;
  }
}

function stillInFlight(): EvoLinkError {
  return new ConnectionError("Another worker has been sending this request for 15 minutes.", {
    code: "timeout",
    next_step: "Repeat the call later.",
  });
}
