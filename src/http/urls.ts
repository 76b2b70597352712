import { invalid } from "../core/errors.js";

const PRIVATE_NAME = /^[^.]*$|\.(localhost|local|internal|lan|home\.arpa)$/;
const PRIVATE_IPV4 =
  /^(0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])|198\.1[89]|2(2[4-9]|[3-5]\d))(\.\d+)+$/;
const PUBLIC_IPV6 = /^\[(?!2002:)[23][\da-f]{3}:/;

export function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** A base URL as people set it, without its trailing slash or version. `source` names the setting in errors. */
export function toBaseUrl(text: string, source: string, version: RegExp): string {
  const url = parseUrl(text.trim());
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalid(source, "Must be a URL that starts with https://.");
  if (url.protocol === "http:" && !isPrivate(url) && !url.hostname.endsWith(".test")) {
    throw invalid(
      source,
      "Must use https://, since it carries the API key. Plain http is only for local hosts.",
    );
  }
  if (url.username || url.password || url.search || url.hash)
    throw invalid(source, "Must hold no credentials, query or fragment.");
  const path = url.pathname.replace(/\/+$/, "");
  const endpoint =
    /\/(chat\/completions|v1\/(messages|responses)|(images|videos|audios)\/generations)$/.exec(
      path,
    );
  if (endpoint)
    throw invalid(source, `Must be the base of the API, not an endpoint. Remove "${endpoint[0]}".`);
  return url.origin + path.replace(version, "");
}

/** Why the service should not be pointed at this address, if there is a reason. Judged by its text; no name is resolved. */
export function publicUrlFault(text: string): string | undefined {
  const url = parseUrl(text);
  if (url?.protocol !== "https:") return "Must be an https:// URL.";
  if (url.username || url.password) return "Must not carry credentials.";
  return isPrivate(url) ? "Must be a public address, not a private or local one." : undefined;
}

/** An id as one step of a path, whatever characters it has. */
export function segment(id: string, name: string): string {
  if (/^\.*$|\p{Surrogate}/u.test(id)) throw invalid(name, "Is not an id.");
  return encodeURIComponent(id);
}

function isPrivate(url: URL): boolean {
  const host = url.hostname.replace(/\.+$/, "");
  return host.startsWith("[")
    ? !PUBLIC_IPV6.test(host)
    : PRIVATE_NAME.test(host) || PRIVATE_IPV4.test(host);
}
