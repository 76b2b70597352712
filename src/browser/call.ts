import type { FieldProblem, PublicErrorCode } from "../core/public.js";

/** How to reach the handler. */
export interface Connection {
  /** The handler's address as the browser sees it, with any base path of the host's. */
  baseUrl: string;
  /** Default: the global one. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Sent with every request, such as for signing in. */
  headers?:
    | RequestInit["headers"]
    | (() => RequestInit["headers"] | Promise<RequestInit["headers"]>);
}

/** What every call throws. */
export interface ClientError extends Error {
  /** Branch on this. */
  code: PublicErrorCode;
  /** The fields at fault, if any. */
  problems: FieldProblem[];
}

/** A read that takes longer is given up, so that a watch can try again. */
const READ_MS = 45_000;
/** What the handler would say, where the host answers in its place. */
const BY_STATUS: Record<number, PublicErrorCode> = {
  401: "unauthorized",
  403: "unauthorized",
  404: "not_found",
  413: "file_too_large",
  429: "limit_reached",
};

/** The errors that the handler did not give itself. They tell nothing of what it has done. */
export const fromHost = new WeakSet<object>();

export function refusal(
  code: PublicErrorCode,
  message: string,
  problems: FieldProblem[] = [],
): ClientError {
  return Object.assign(new Error(message), { code, problems });
}

/** `member` is one that the route's answer has, so that no page of the host's is taken for it. */
export type Call = <T>(route: string, member: string, body?: object) => Promise<T>;

export function connect(
  { baseUrl, fetch: given, headers: own }: Connection,
  onNewUser: () => void,
): Call {
  const base = baseUrl.replace(/\/+$/, "");
  let user: string | null | undefined;
  return async (route, member, body) => {
    const headers = new Headers(typeof own === "function" ? await own() : own);
    const isFile = body instanceof Blob;
    headers.set("x-evolink-client", "1");
    if (body) headers.set("content-type", isFile ? "application/octet-stream" : "application/json");
    if (isFile) headers.set("x-evolink-size", `${body.size}`);
    if (user && route === "start") headers.set("x-evolink-user", user);
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), READ_MS);
    const send = (path: string, init: RequestInit): Promise<Response | undefined> =>
      (given ?? fetch)(`${base}/${path}`, { ...init, headers }).catch(() => undefined);
    const { signal } = stop;
    const response = await send(
      route,
      body ? { method: "POST", body: isFile ? body : JSON.stringify(body) } : { signal },
    );
    // A private file's address begins with the handler's own idea of its path, which a host may have changed.
    const json = await response
      ?.text()
      .then((text) =>
        JSON.parse(text, (name, value) =>
          name === "url" && typeof value === "string"
            ? value.replace(/^(\/.*)?(?=\/files\/[\w-]+$)/, () => base)
            : value,
        ),
      )
      .catch(() => undefined);
    // A redirect to a sign-in page on another origin fails as the network would. One that only adds or drops a slash comes once.
    const isRedirect = async (path: string): Promise<boolean> =>
      (await send(path, { redirect: "manual", signal }))?.type === "opaqueredirect";
    const isSentAway =
      !response &&
      typeof location === "object" &&
      (await isRedirect("jobs")) &&
      (await isRedirect("jobs/"));
    clearTimeout(timer);

    const answered = response?.headers.get("x-evolink-user") ?? user;
    if (user && answered !== user) onNewUser();
    user = answered;
    if (response?.ok && Object(json)[member] !== undefined) return json;
    if (json?.error?.problems)
      throw refusal(json.error.code, json.error.message, json.error.problems);
    const status = response?.status ?? 0;
    const isPage =
      response?.ok &&
      (response.redirected || /html/.test(`${response.headers.get("content-type")}`));
    const code =
      isSentAway || isPage || (status >= 300 && status < 400)
        ? "unauthorized"
        : (BY_STATUS[status] ?? "unavailable");
    const error = refusal(
      code,
      code === "unauthorized" ? "Sign in first." : "The server gave no usable answer.",
    );
    fromHost.add(error);
    throw error;
  };
}
