import type { Job, Offer } from "./api.js";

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
  film: { title: "Film", promptLabel: "Who is it about?", example: "A paper fox with a red scarf" },
};

export function inCredits(amount: number): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? "credit" : "credits"}`;
}

export function atTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function titleOf({ offer, input }: Job): string {
  return String(input.prompt ?? input.character ?? OFFERS[offer].title);
}

/** The browser adds the extension. */
export function fileNameOf(title: string): string {
  return (
    title
      .match(/[\p{L}\p{M}\p{N}]{1,20}/gu)
      ?.slice(0, 8)
      .join("-") ?? "result"
  );
}
