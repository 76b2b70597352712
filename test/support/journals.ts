import { memoryJournal } from "evolink-sdk";

/** A journal with orders whose every call goes through `around(name, run, ...args)`. */
export function wrapJournal(around, journal = memoryJournal()) {
  const wrap = (object, names) =>
    Object.fromEntries(
      names.map((name) => [name, (...args) => around(name, () => object[name](...args), ...args)]),
    );
  return {
    ...wrap(journal, ["get", "set", "setIfAbsent"]),
    orderStore: wrap(journal.orderStore, ["get", "put", "find", "totals"]),
  };
}

export const down = () => Promise.reject(new Error("down"));
export const never = () => new Promise(() => {});

/** A `store` that keeps the keys of what it is given. */
export function bucket() {
  const keys = [];
  const store = ({ key }) => keys.push(key) && `https://bucket.invalid/${key}`;
  return { keys, store };
}

/**
 * Runs `play` once for each call that it makes to a journal from `meet`, with `interrupt(run)` in
 * place of that call. It gives what `play` gave, in order, with neighbours that are alike merged.
 */
export async function atEachStep(play) {
  const outcomes = [];
  // The last run is the one that ends before its step comes.
  for (let step = 0, steps = 0; step <= steps; step++) {
    steps = 0;
    const meet = (journal, interrupt) =>
      wrapJournal((_name, run) => (steps++ === step ? interrupt(run) : run()), journal);
    const outcome = await play(meet);
    if (outcome !== outcomes.at(-1)) outcomes.push(outcome);
  }
  return outcomes;
}

/** A journal, and `during(work)`, which counts the reads and the writes that `work` makes. */
export function watchedJournal() {
  let counts = { reads: 0, writes: 0 };
  const journal = wrapJournal((name, run) => {
    counts[/^(put|set)/.test(name) ? "writes" : "reads"]++;
    return run();
  });
  const during = async (work) => {
    counts = { reads: 0, writes: 0 };
    await work();
    return counts;
  };
  return { journal, during };
}

/** A journal that records an attempt, and never learns how it ended. */
export function diesAfterClaim(journal) {
  let puts = 0;
  return wrapJournal((name, run) => (name === "put" && puts++ > 0 ? down() : run()), journal);
}

/** A private store in memory. */
export function privateStore() {
  const files = new Map();
  const store = {
    put: async ({ key, body, mime_type }) =>
      void files.set(key, new Blob([await new Response(body).blob()], { type: mime_type })),
    get: (key) => (files.has(key) ? new Response(files.get(key)) : null),
    delete: (key) => void files.delete(key),
  };
  return { files, store };
}
