/** As much of `sessionStorage` as is used. */
export type IdStorage = Pick<Storage, "getItem" | "setItem">;

/** By purchase: its id and, once it has had an answer, until when it is kept. */
type Kept = Record<string, { id: string; until?: number }>;

/** Version 1 of what is stored. */
const KEY = "evolink-sdk/ids/1";
const AFTER_ANSWER_MS = 2000;

/** Gives one purchase the same id until just after it has had an answer, so that it is bought once. */
export function createIds(given: IdStorage | undefined): {
  take: (purchase: string) => string;
  answered: (purchase: string) => void;
} {
  let kept: Kept = {};
  /** A browser may forbid storage. The ids then last as long as the page. */
  const change = (apply: () => void): void => {
    try {
      kept = { ...kept, ...JSON.parse((given ?? sessionStorage).getItem(KEY) ?? "{}") };
    } catch {}
    for (const [purchase, { until }] of Object.entries(kept))
      if (until && until <= Date.now()) delete kept[purchase];
    apply();
    try {
      (given ?? sessionStorage).setItem(KEY, JSON.stringify(kept));
    } catch {}
  };
  return {
    take: (purchase) => {
      change(() => {
        kept[purchase] = { id: kept[purchase]?.id ?? newId() };
      });
      return kept[purchase]?.id as string;
    },
    answered: (purchase) =>
      change(() => Object.assign(kept[purchase] ?? {}, { until: Date.now() + AFTER_ANSWER_MS })),
  };
}

/** `crypto.randomUUID` is missing on pages without HTTPS. */
function newId(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}
