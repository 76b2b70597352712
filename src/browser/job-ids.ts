/** As much of `localStorage` as is used. */
export type IdStorage = Pick<Storage, "getItem" | "setItem">;

/** By a hash of the purchase: its id and, once it has had an answer, until when it is kept. */
type Kept = Record<string, { id: string; until?: number }>;

/** Version 2 of what is stored. Version 1 was in `sessionStorage`, under the purchase itself. */
const KEY = "evolink-sdk/ids/";
const AFTER_ANSWER_MS = 2000;

/** Gives one purchase the same id, in every tab, until just after it has had an answer. So it is bought once. */
export function createIds(given: IdStorage | undefined): {
  take: (purchase: string) => string;
  answered: (purchase: string) => void;
} {
  let kept: Kept = {};
  /** A browser may forbid storage. The ids then last as long as the page. */
  const change = (apply: () => void): void => {
    try {
      kept = { ...kept, ...JSON.parse((given ?? localStorage).getItem(`${KEY}2`) ?? "{}") };
      const tab = given ?? sessionStorage;
      for (const [purchase, entry] of Object.entries<Kept[string]>(
        JSON.parse(tab.getItem(`${KEY}1`) ?? "{}"),
      )) {
        kept[hash(purchase)] ??= entry;
        tab.setItem(`${KEY}1`, "{}");
      }
    } catch {}
    for (const [purchase, { until }] of Object.entries(kept))
      if (until && until <= Date.now()) delete kept[purchase];
    apply();
    try {
      const storage = given ?? localStorage;
      storage.setItem(`${KEY}2`, JSON.stringify(kept));
      // A storage that keeps them is the one record, so what another tab has dropped stays dropped.
      if (storage.getItem(`${KEY}2`)) kept = {};
    } catch {}
  };
  return {
    take: (purchase) => {
      let id = newId();
      change(() => {
        id = kept[hash(purchase)]?.id ?? id;
        kept[hash(purchase)] = { id };
      });
      return id;
    },
    answered: (purchase) =>
      change(() =>
        Object.assign(kept[hash(purchase)] ?? {}, { until: Date.now() + AFTER_ANSWER_MS }),
      ),
  };
}

/** FNV-1a, so that no prompt is left in a storage that outlasts its user. */
function hash(text: string): string {
  let state = 0xcbf29ce484222325n;
  for (const character of text)
    state = BigInt.asUintN(64, (state ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  return state.toString(36);
}

/** An id need only differ from its user's others. React Native has no `crypto`. */
function newId(): string {
  return [Date.now(), Math.random() * 2 ** 52, Math.random() * 2 ** 52]
    .map((part) => Math.floor(part).toString(36))
    .join("-");
}
