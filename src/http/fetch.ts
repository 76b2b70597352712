import ky from "ky";
import { throwIfStopped, unlessStopped } from "../core/deadline.js";
import type { Connection } from "./connection.js";

export interface FetchOptions {
  method?: string;
  headers: Record<string, string>;
  body?: string | Blob;
  redirect: "manual" | "follow";
  signal: AbortSignal;
}

/**
 * Sends a request and gives the response with its body unread. Retries and timeouts are not left
 * to ky: they would not cover the body, and a paid request is recorded between its attempts.
 */
export async function sendRequest(
  { fetch: given }: Pick<Connection, "fetch">,
  url: string,
  { signal, ...options }: FetchOptions,
): Promise<Response> {
  throwIfStopped(signal);
  // Looked up late and called bare: the global may be patched, and Workers refuse it as a method.
  const send = given ?? globalThis.fetch;
  // The signal goes to fetch itself, since one that only a Request follows is garbage collected.
  // `next` keeps Next.js from caching a poll; the standard `cache` option throws on older Workers.
  const init = { method: "GET", ...options, signal, next: { revalidate: 0 } };
  const fetch = (request: Request): Promise<Response> => {
    // Another implementation of fetch does not know this Request, and reads it as its URL.
    request.toString = () => url;
    return send(request, given ? withHeadersOf(request, init) : init);
  };
  // ky would hold a second copy of an upload.
  const sent =
    options.body instanceof Blob
      ? send(url, { ...init, ...withoutCopy(url) })
      : ky(url, {
          fetch: fetch as typeof globalThis.fetch,
          retry: 0,
          timeout: false,
          throwHttpErrors: false,
          ...options,
        });
  return withWebBody(await unlessStopped(sent, signal));
}

/** A wrapper may set headers on the request or on `init`, so the two share them. */
function withHeadersOf(request: Request, init: RequestInit): RequestInit {
  let headers: HeadersInit | undefined;
  return {
    ...init,
    get headers(): HeadersInit {
      headers ??= Object.fromEntries(request.headers);
      return headers;
    },
    set headers(value: HeadersInit) {
      headers = value;
    },
  };
}

/** undici copies a body unless it has these options, which Workers refuse. */
function withoutCopy(url: string): RequestInit {
  const init = { redirect: "error", window: null } as const;
  try {
    return new Request(url, init) && init;
  } catch {
    return {};
  }
}

/** node-fetch gives a Node stream, and polyfills give none. */
async function withWebBody(response: Response): Promise<Response> {
  const { body, status, headers } = response;
  if (body === null || typeof body?.getReader === "function") return response;
  const content = [204, 205, 304].includes(status)
    ? null
    : (body ?? (await response.arrayBuffer()));
  return new Response(content, { status, headers: [...headers] });
}
