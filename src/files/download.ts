import { unlessStopped, withDeadline } from "../core/deadline.js";
import { ApiError, ConnectionError, invalid } from "../core/errors.js";
import { defined } from "../core/json.js";
import { READ_TIMEOUT_MS, toConnectionError, USER_AGENT } from "../http/attempt.js";
import { discard } from "../http/body.js";
import type { Call } from "../http/call.js";
import { sendRequest } from "../http/fetch.js";
import { parseRetryAfter } from "../http/refusal.js";
import { withRetries } from "../http/retry.js";
import { parseUrl } from "../http/urls.js";

type Step = <T>(run: (signal: AbortSignal) => Promise<T>) => Promise<T>;

/** Fetches a result link with none of the client's headers. The body outlives the call, so it is given the caller's own signal. */
export async function download(
  call: Call,
  link: string | URL,
  callerSignal: AbortSignal | undefined,
  range?: string,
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
      sendRequest(call, url.href, {
        headers: { "user-agent": USER_AGENT, ...(range && { range }) },
        redirect: "follow",
        signal,
      }),
    );
    if (answer.ok) return answer;
    discard(answer.body);
    throw new ApiError(`${url.host} answered ${answer.status} for a result link.`, {
      code: "download_failed",
      status: answer.status,
      details: defined({ retry_after_seconds: parseRetryAfter(answer.headers) }),
      next_step: "Result links last about 24 hours. Read the task again for a current one.",
    });
  });

  const headers = new Headers(response.headers);
  // fetch has already decoded the body, so these would describe other bytes.
  if (headers.has("content-encoding"))
    for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  const length = Number(headers.get("content-length") ?? Number.NaN);
  const body = response.body && withLength(guard(response.body, step, length), length);
  return new Response(body, { status: response.status, headers });
}

/** Workers take a stream for a bucket or a request only if it knows its own length. */
export function withLength(
  body: ReadableStream<Uint8Array>,
  length: number,
): ReadableStream<Uint8Array> {
  const { FixedLengthStream } = globalThis as {
    FixedLengthStream?: new (length: number) => TransformStream;
  };
  return FixedLengthStream && length >= 0 ? body.pipeThrough(new FixedLengthStream(length)) : body;
}

function guard(
  body: ReadableStream<Uint8Array>,
  step: Step,
  length: number,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  let size = 0;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    try {
      const { done, value } = await step(() => reader.read());
      size += value?.byteLength ?? 0;
      if (done && size < length)
        throw new ConnectionError(`The download ended after ${size} of ${length} bytes.`, {
          code: "connection_lost",
          next_step: "Download it again.",
        });
      if (done) controller.close();
      else controller.enqueue(value);
    } catch (error) {
      discard(reader);
      throw error;
    }
  };
  return new ReadableStream({ pull, cancel: () => discard(reader) }, { highWaterMark: 0 });
}
