import { unlessStopped, withDeadline } from "../core/deadline.js";
import { ApiError, invalid } from "../core/errors.js";
import { open, READ_TIMEOUT_MS, toConnectionError, USER_AGENT } from "../http/attempt.js";
import { discard } from "../http/body.js";
import type { Call } from "../http/call.js";
import { withRetries } from "../http/retry.js";
import { parseUrl } from "../http/urls.js";

type Step = <T>(run: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** Fetches a result link with none of the client's headers. The body outlives the call, so it is given the caller's own signal. */
export async function download(
  call: Call,
  link: string | URL,
  callerSignal: AbortSignal | undefined,
): Promise<Response> {
  const url = parseUrl(String(link));
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid("url", "Must be an http(s) URL.");

  // Each wait is bounded by itself, so a long download may take its time, and an unread one holds no timer.
  const step: Step = (run) => {
    const patience = Math.min(
      call.requestTimeoutMs ?? READ_TIMEOUT_MS,
      call.endsAt - call.clock.now(),
    );
    return withDeadline(
      { signal: callerSignal, clock: call.clock },
      Math.max(0, patience),
      ({ signal }) =>
        unlessStopped(run(signal), signal).catch((error: unknown) => {
          throw toConnectionError(error, url.href, signal);
        }),
    );
  };

  const response = await withRetries(call, async () => {
    const answer = await step((signal) =>
      open(call, url.href, { headers: { "user-agent": USER_AGENT }, redirect: "follow", signal }),
    );
    if (answer.ok) return answer;
    discard(answer.body);
    throw new ApiError(`${url.host} answered ${answer.status} for a result link.`, {
      code: "download_failed",
      status: answer.status,
      next_step: "Result links last about 24 hours. Read the task again for a current one.",
    });
  });

  const headers = new Headers(response.headers);
  // fetch has already decoded the body, so these would describe other bytes.
  if (headers.has("content-encoding"))
    for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  return new Response(response.body && guard(response.body, step), {
    status: response.status,
    headers,
  });
}

function guard(body: ReadableStream<Uint8Array>, step: Step): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    try {
      const { done, value } = await step(() => reader.read());
      if (done) controller.close();
      else controller.enqueue(value);
    } catch (error) {
      discard(reader);
      throw error;
    }
  };
  return new ReadableStream({ pull, cancel: () => discard(reader) }, { highWaterMark: 0 });
}
