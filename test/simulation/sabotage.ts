// Each of these breaks one guarantee from outside, to show that its check can fail.
import { plainRefund } from "./jobs.js";

const isSubmit = ({ headers }) => Boolean(headers["idempotency-key"]);

/** A journal whose rows are changed as they are written. */
const withPut = (change) => (journal) => {
  const { orderStore: rows } = journal;
  const bound = (object, names) =>
    Object.fromEntries(names.map((name) => [name, (...args) => object[name](...args)]));
  const orderStore = rows && {
    ...bound(rows, ["get", "find", "totals"]),
    put: (row) => rows.put(change(row)),
  };
  return { ...bound(journal, ["get", "set", "setIfAbsent"]), orderStore };
};

/** A history that lacks some of its tasks. */
const withHistory =
  (isShown) =>
  async (send, _init, { url }) => {
    const answer = await send();
    if (!answer.ok || !/\/v1\/tasks\?/.test(url)) return answer;
    const page = await answer.json();
    return Response.json({ ...page, data: page.data?.filter(isShown) }, answer);
  };

export const SABOTAGE = {
  "charged twice": {
    fetch: (send, init) =>
      Object.assign(init.headers, { "idempotency-key": `${Math.random()}`.padEnd(20, "0") }) &&
      send(),
  },
  "lost task": {
    fetch: async (send, init) =>
      isSubmit(init) && Math.random() < 0.05
        ? send().then(() => Response.json({ id: "task-unified-0-other" }))
        : send(),
  },
  "false none": {
    fetch: async (send, init) => {
      const answer = await send();
      if (isSubmit(init) && Math.random() < 0.5)
        throw new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } });
      return answer;
    },
  },
  "budget passed": {
    journal: withPut((row) => ({
      ...row,
      budgets: Object.fromEntries(Object.keys(row.budgets).map((key) => [key, null])),
    })),
  },
  "needs a person": {
    fetch: async (send, init, { url }) => {
      const answer = await send();
      if (!answer.ok || !/\/v1\/tasks\?/.test(url)) return answer;
      const page = await answer.json();
      const copies = page.data?.flatMap((task) => [task, { ...task, id: `${task.id}-copy` }]);
      return Response.json({ ...page, data: copies }, init && answer);
    },
  },
  "many twins": {
    fetch: async (send, init, request) => {
      const answer = await withHistory(() => false)(send, init, request);
      if (isSubmit(init) && Math.random() < 0.5) throw new TypeError("fetch failed");
      return answer;
    },
  },
  "hidden twin": { fetch: withHistory(() => false) },
  "shown to another": {
    tenant: ({ accountId, ...own }) => (own.apiKey ? { accountId, ...own } : {}),
  },
  "cap passed": { cap: () => undefined },
  "wrong balance": { refund: plainRefund },
  "two verdicts": { verdict: (state) => (Math.random() < 0.5 ? state : "failed") },
  "lost file": { store: (keys) => ({ delete: () => keys.clear() }) },
  "not deleted": { store: () => ({ delete: () => undefined }) },
  "never ends": { store: () => ({ put: () => Promise.reject(new Error("full")) }) },
};
