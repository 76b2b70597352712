import { throwIfStopped, unlessStopped } from "../core/deadline.js";
import type { Connection, Fetch } from "./connection.js";

export interface FetchOptions {
  method?: string;
  headers: Record<string, string>;
  body?: string | Blob;
  redirect: "manual" | "follow";
  signal: AbortSignal;
}

/** Sends a request once, and gives the response with its body unread. */
export async function sendRequest(
  { fetch: given }: Pick<Connection, "fetch">,
  url: string,
  { signal, ...options }: FetchOptions,
): Promise<Response> {
  throwIfStopped(signal);
  // Looked up late and called bare: the global may be patched, and Workers refuse it as a method.
  const fetch = given ?? globalThis.fetch;
  const send: Fetch = async (input, init) => toWebResponse(await fetch(input, init));
  // The signal goes to fetch itself, since one that only a Request follows is garbage collected.
  // `next` keeps Next.js from caching a poll; the standard `cache` option throws on older Workers.
  const init = { method: "GET", ...options, signal, next: { revalidate: 0 } };
  // A Request would hold a second copy of an upload.
  if (options.body instanceof Blob)
    return unlessStopped(send(url, { ...init, ...withoutCopy(url) }), signal);
  if (!given) return unlessStopped(send(url, init), signal);

  const request = new Request(url, options);
  // Another implementation of fetch does not know this Request, and reads it as its URL.
  request.toString = () => url;
  return unlessStopped(send(request, withHeadersOf(request, init)), signal);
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

/** Another fetch has its own class of Response. node-fetch gives a Node stream, and polyfills none. */
async function toWebResponse(response: Response): Promise<Response> {
  const { body, status, headers } = response;
  const hasWebBody = body === null || typeof body?.getReader === "function";
  if (hasWebBody && (response as object) instanceof Response) return response;
  const isEmpty = body === null || [204, 205, 304].includes(status);
  const content = isEmpty ? null : (body ?? (await response.arrayBuffer()));
  return new Response(content, { status, headers: [...headers] });
}
