import { invalid } from "../core/errors.js";
import { decodeDataUrl } from "../files/data-url.js";
import { toConnectionError, USER_AGENT } from "../http/attempt.js";
import { discard, readBytes } from "../http/body.js";
import type { Fetch } from "../http/connection.js";
import { sendRequest } from "../http/fetch.js";
import { parseUrl } from "../http/urls.js";

interface LinkOptions {
  allowUrl: (url: URL) => boolean;
  fetch: Fetch | undefined;
  signal: AbortSignal;
}

/** The largest file that any model takes. */
const MAX_BYTES = 200 * 1024 * 1024;
const MAX_REDIRECTS = 5;

/** Reads a link into memory, with no key or header of the client's. Every redirect is checked. */
export async function readLink(link: string, options: LinkOptions): Promise<Blob> {
  if (/^data:/i.test(link)) return decodeDataUrl(link);
  const { allowUrl, signal } = options;
  let url = parseUrl(link);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!url || !/^https?:$/.test(url.protocol))
      throw invalid("source", "Must be an http(s) link.");
    if (allowUrl(new URL(url)) !== true)
      throw invalid(
        "source",
        `The probe's allowUrl does not allow this link on ${url.host}.`,
        "url_not_allowed",
      );
    const { href } = url;
    const fail = (error: unknown): never => {
      throw toConnectionError(error, href, signal);
    };
    const headers = { "user-agent": USER_AGENT };
    const response = await sendRequest(options, href, {
      headers,
      redirect: "manual",
      signal,
    }).catch(fail);
    if (response.ok) return readBody(response, signal).catch(fail);
    discard(response.body);
    const location = response.status < 400 && response.headers.get("location");
    if (!location)
      throw invalid("source", `${url.host} answered ${response.status}.`, "download_failed");
    url = new URL(location, url);
  }
  throw invalid("source", `Redirects more than ${MAX_REDIRECTS} times.`, "download_failed");
}

async function readBody({ body, headers }: Response, signal: AbortSignal): Promise<Blob> {
  const isTooLarge = Number(headers.get("content-length")) > MAX_BYTES;
  const pieces = body ? await readBytes(body, isTooLarge ? 0 : MAX_BYTES, signal) : [];
  if (!pieces) throw invalid("source", "Is larger than the limit of 200 MiB.", "file_too_large");
  return new Blob(pieces);
}
