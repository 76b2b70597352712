import { QueryClient } from "@tanstack/react-query";
import { createClient, type PublicJob } from "evolink-sdk/browser";
import type { Account } from "../server/account.js";
import type { Shop } from "../server/shop.js";

export type Offer = Parameters<typeof api.form>[0];
export type Job = PublicJob<Offer>;
export type { Account };

/** Another tab may spend, and a job may end while nobody watches it. */
export const REFRESH_MS = 3000;

/** A purchase is never put off until the network is back, when its user may have gone. */
export const queries = new QueryClient({
  defaultOptions: { mutations: { networkMode: "always" } },
});

export const api = createClient<Shop>({ baseUrl: "/api/media", headers });

/** Calls one of the studio's own routes. With a body, it is a POST. */
export async function call<Answer>(path: string, body?: object): Promise<Answer> {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: headers(),
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(15_000),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

/** After anything that may have changed the balance or the gallery. */
export async function refresh(): Promise<void> {
  await Promise.all(
    ["account", "jobs"].map((name) => queries.invalidateQueries({ queryKey: [name] })),
  );
}

function headers(): Record<string, string> {
  const user = queries.getQueryData<Account | null>(["account"])?.user ?? "";
  return { "x-studio": "1", "x-studio-user": encodeURIComponent(user) };
}
