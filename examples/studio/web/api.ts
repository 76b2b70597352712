import { createClient, type PublicJob } from "evolink-sdk/browser";
import type { Account } from "../server/credits.js";
import type { Shop } from "../server/shop.js";

export const api = createClient<Shop>({ baseUrl: "/api/media" });

export type Offer = Parameters<typeof api.form>[0];
export type Job = PublicJob<Offer>;
export type { Account };

export const OFFERS: Record<Offer, { title: string; promptLabel: string; example: string }> = {
  picture: {
    title: "Picture",
    promptLabel: "What should it show?",
    example: "A mountain lake at dusk",
  },
  video: {
    title: "Video",
    promptLabel: "What should happen?",
    example: "The sun rises over rippling water",
  },
  speech: { title: "Speech", promptLabel: "What should it say?", example: "Welcome to the studio" },
};

/** Reads the account, or changes it. It is `null` while nobody is signed in. */
export async function callAccount(
  action?: "sign-in" | "sign-out" | "top-up",
  body?: string,
): Promise<Account | null> {
  const init = { method: action ? "POST" : "GET", headers: { "x-studio": "1" }, body };
  const response = await fetch(action ? `/api/account/${action}` : "/api/account", init);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message);
  return answer;
}

/** Until the simulator's result is copied, the studio's own server stands in for its link. */
export function linkTo(url: string): string {
  return url.replace(/^https:\/\/sandbox\.invalid/, "");
}

export function inCredits(amount: number): string {
  return `${amount} ${amount === 1 ? "credit" : "credits"}`;
}
