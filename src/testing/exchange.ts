import type { MediaInfo } from "../files/probe.js";
import type { Fault, Quirks, SandboxSettings } from "./options.js";

export const HOUR_MS = 3_600_000;

/** What all parts of one sandbox share. */
export interface World {
  settings: SandboxSettings;
  quirks: Quirks;
  now: () => number;
  /** The sounds and videos that have been uploaded, by link. */
  clips: Map<string, MediaInfo>;
  /** Lets time pass: on `sandbox.clock` once a client uses it, and otherwise in real time. */
  setTimer: (callback: () => void, ms: number) => void;
  sleep: (ms: number, signal?: AbortSignal) => Promise<void>;
}

/** One request, as a route sees it. */
export interface Exchange {
  request: Pick<Request, "method" | "url" | "headers" | "text" | "formData">;
  url: URL;
  /** What the route's pattern captured. */
  parameter: string;
  credential: string;
  account: string;
  fault: Fault | undefined;
  /** Where links to results and uploads point. */
  linkOrigin: string;
}

/** Under a server, links lead back to it. Otherwise they lead nowhere, so that no real host is ever asked for one. */
export function linkOriginOf({ protocol, origin }: URL): string {
  return protocol === "http:" ? origin : "https://sandbox.invalid";
}

export function credentialOf(headers: Headers): string {
  return /^Bearer (.+)$/.exec(headers.get("authorization") ?? "")?.[1] ?? "";
}

export function json(body: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return new Response(JSON.stringify(body), {
    status,
    headers: { "content-type": "application/json", ...headers },
  });
}

export function errorBody(
  { quirks }: World,
  code: string,
  message: string,
  extra: object = {},
): object {
  return {
    error: {
      code: quirks.upperCaseCodes ? code.toUpperCase() : code,
      message,
      type: "evo_api_error",
      ...extra,
    },
  };
}

export function refuse(world: World, status: number, code: string, message: string): Response {
  return json(errorBody(world, code, message), status);
}

export function noRoute({ request, url }: Exchange): Response {
  return json(
    { error: { code: "", param: "", message: `Invalid URL (${request.method} ${url.pathname})` } },
    404,
  );
}
