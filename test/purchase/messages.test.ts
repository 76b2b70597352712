// Everything that the paid path tells a caller, word for word. Read a changed snapshot as a user would.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { fits } from "../support/order-contract.js";
import { batchOf, failure, HOUR, IMAGE, prompts, virtualSetup } from "../support/setup.js";
import { VERDICTS } from "./verdicts.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };
const CLIP = {
  model: "seedance-2.0-reference-to-video",
  input: { prompt: "a", video_urls: ["https://example.com/a.mp4"] },
};
const PARTIAL = { ...ORDER, model: "gemini-3-pro-image-preview" };
const UNPRICED = { ...ORDER, model: "brand-new", type: "image" };
const NAMED = batchOf(1, { item_ids: ["cup"] });

const quoted = async ({ evolink }, request = IMAGE) => ({
  ...request,
  pricing_quote: (await evolink.pricing.estimate(request)).pricing_quote,
});
const inDoubt = async ({ sandbox, evolink }) => {
  sandbox.inject("submit", "drop_after");
  return failure(evolink.tasks.submit(ORDER));
};
const withEntries = ({ client }, methods) =>
  client({ journal: { get: () => null, set: () => {}, ...methods } }).tasks.submit(ORDER);
const itemError = async (report, index = 0) => (await report).items.at(index).error;
const withBudget = (budget) => ({ ...ORDER, budgets: [budget] });

/** Each is a request to submit, or a function that rejects with the error or gives it. */
const CASES = {
  "above the cap": { ...ORDER, max_cost_usd: 0.001 },
  "above the cap, billed by tokens": { ...ORDER, model: "gpt-image-2", max_cost_usd: 0.001 },
  "a cap on a partial price": { ...PARTIAL, max_cost_usd: 1 },
  "a cap on no price": { ...UNPRICED, max_cost_usd: 1, skip_estimate: true },
  "no price": UNPRICED,
  "no type": { ...UNPRICED, type: undefined, skip_estimate: true },
  "missing usage": { ...ORDER, ...CLIP },
  "a bad cap": { ...ORDER, max_cost_usd: 0 },
  "a bad id": { ...ORDER, client_request_id: " " },
  "no id": ({ client }) => client({ journal: new Map() }).tasks.submit(IMAGE),
  "a private callback": { ...ORDER, callback_url: "https://localhost/done" },
  "too much metadata": {
    ...ORDER,
    metadata: Object.fromEntries(prompts(17).map(({ prompt }) => [prompt, ""])),
  },
  "a bad limit": withBudget({ id: "a", limit_usd: -1 }),
  "a bad time zone": withBudget(fits(1, { time_zone: "Berlin" })),
  "a budget that is too small": withBudget(fits(0, { per: "day" })),
  "a budget on missing usage": { ...withBudget(fits(9999)), ...CLIP, skip_estimate: true },
  "a budget on no price": { ...withBudget(fits(9)), ...UNPRICED, skip_estimate: true },
  "a budget while the rules are down": ({ sandbox, evolink }) => {
    sandbox.outage(HOUR, { routes: ["rules", "account_rules"] });
    return evolink.tasks.submit({ ...withBudget(fits(9)), skip_estimate: true });
  },
  "a budget that is used up for today": async ({ sandbox, evolink }) => {
    const request = withBudget(fits(1, { per: "day" }));
    sandbox.settings.taskSeconds = 100;
    await evolink.tasks.submit({ ...request, client_request_id: "first" });
    return evolink.tasks.submit(request);
  },
  "a budget on a plain journal": ({ client }) =>
    client({ journal: new Map() }).tasks.submit(withBudget(fits(1))),
  "a quote for other input": async (context) =>
    context.evolink.tasks.submit({ ...ORDER, ...(await quoted(context)), input: { prompt: "b" } }),
  "a quote of another account": async (context) => {
    context.sandbox.settings.accountFactor = 0.9;
    const request = { ...ORDER, ...(await quoted(context)) };
    context.sandbox.settings.accountOf = (key) => key;
    return context.client({ apiKey: "sk-other" }).tasks.submit(request);
  },
  "a quote at the moment that it expires": async (context) => {
    const request = { ...ORDER, ...(await quoted(context)) };
    const clock = { ...context.clock, now: () => Date.parse(request.pricing_quote.expires_at) };
    return context.client({ clock }).tasks.submit(request);
  },
  "a quote whose price has risen": async (context) => {
    const request = { ...ORDER, ...(await quoted(context)) };
    context.sandbox.settings.priceFactor = 2;
    return context.client().tasks.submit(request);
  },
  "a complete quote whose price is now partial": async (context) => {
    const { pricing_quote } = await quoted(context, { ...IMAGE, model: PARTIAL.model });
    return context.evolink.tasks.submit({
      ...PARTIAL,
      pricing_quote: { ...pricing_quote, total_known: true },
    });
  },
  "a lost answer": inDoubt,
  "a lost answer under a generated id": ({ sandbox, client }) => {
    sandbox.inject("submit", "drop_after");
    return client({ journal: undefined }).tasks.submit(IMAGE);
  },
  "a stored server error": async ({ sandbox, evolink }) => {
    sandbox.inject("submit", "stored_server_error");
    await failure(evolink.tasks.submit(ORDER));
    return evolink.tasks.submit(ORDER);
  },
  "a refusal after a lost answer": async (context) => {
    await inDoubt(context);
    context.sandbox.inject("submit", "key_expired");
    return context.evolink.tasks.submit(ORDER);
  },
  "a bad request after a lost answer": async (context) => {
    await inDoubt(context);
    return context.evolink.tasks.submit({ ...ORDER, max_cost_usd: 0 });
  },
  "a repeat after 23 hours": async (context) => {
    await inDoubt(context);
    context.sandbox.advance(23 * HOUR);
    return context.evolink.tasks.submit(ORDER);
  },
  "a repeat under another key": async (context) => {
    await inDoubt(context);
    return context.client({ apiKey: "sk-other" }).tasks.submit(ORDER);
  },
  "other input under an id": async ({ evolink }) => {
    await evolink.tasks.submit(ORDER);
    return evolink.tasks.submit({ ...ORDER, input: { prompt: "b" } });
  },
  "other inputs under a batch's id": async ({ evolink }) => {
    await evolink.tasks.submitBatch(batchOf(1));
    return evolink.tasks.submitBatch(batchOf(2));
  },
  "other input under an item's name": async ({ evolink }) => {
    await evolink.tasks.submitBatch(NAMED);
    return evolink.tasks.submitBatch({ ...NAMED, inputs: [{ prompt: "b" }] });
  },
  "an item's id as a batch's": async ({ evolink }) => {
    const [{ client_request_id }] = (await evolink.tasks.submitBatch(NAMED)).items;
    return evolink.tasks.submitBatch({ ...NAMED, client_request_id });
  },
  "the report of another batch": async ({ evolink }) => {
    const resume = await evolink.tasks.submitBatch(batchOf(1));
    return evolink.tasks.submitBatch(batchOf(1, { client_request_id: "other" }), { resume });
  },
  "a report that is none": ({ evolink }) => evolink.tasks.submitBatch(batchOf(1), { resume: {} }),
  "an item's lost answer": ({ sandbox, evolink }) => {
    sandbox.inject("submit", "drop_after");
    return itemError(evolink.tasks.submitBatch(batchOf(1)));
  },
  "an item that cannot be resent": async ({ sandbox, evolink }) => {
    sandbox.inject("submit", "drop_after");
    await evolink.tasks.submitBatch(batchOf(1));
    sandbox.advance(23 * HOUR);
    return itemError(evolink.tasks.submitBatch(batchOf(1)));
  },
  "an item after the start window": ({ sandbox, evolink }) => {
    sandbox.settings.submitMs = 30_000;
    return itemError(evolink.tasks.submitBatch(batchOf(2), { concurrency: 1 }), 1);
  },
  "an item after the key was refused": ({ sandbox, evolink }) => {
    sandbox.inject("submit", "key_expired");
    return itemError(evolink.tasks.submitBatch(batchOf(2), { concurrency: 1 }), 1);
  },
  "a journal that cannot be read": (context) =>
    withEntries(context, { get: () => Promise.reject(new Error("down")) }),
  "a journal that cannot be written": (context) =>
    withEntries(context, { set: () => Promise.reject(new Error("full")) }),
  "a journal that never answers": ({ client }) =>
    client({ journal: { get: () => new Promise(() => {}), set: () => {} } }).tasks.submit(ORDER, {
      timeoutMs: 100,
    }),
  "a journal that grants no claim": (context) => withEntries(context, { setIfAbsent: () => false }),
  "a budget whose room is always taken first": ({ client }) => {
    const journal = memoryJournal();
    journal.orderStore.put = async () => "over_budget";
    return client({ journal }).tasks.submit(ORDER);
  },
  "a text model that only the catalog has": ({ client, sandbox }) => {
    const fetch = async (...args) => {
      const answer = await sandbox.fetch(...args);
      const text = (await answer.text())
        .replaceAll("z-image-turbo", "chat-9")
        .replaceAll('["image"]', '["text"]');
      return new Response(text, answer);
    };
    return client({ fetch }).tasks.submit({ ...ORDER, model: "chat-9", skip_estimate: true });
  },
  "a report of another account's batch": async ({ client, sandbox }) => {
    sandbox.inject("submit", "drop_after");
    const resume = await client({ journal: undefined }).tasks.submitBatch(batchOf(1));
    return itemError(
      client({ journal: undefined, apiKey: "sk-other" }).tasks.submitBatch(batchOf(1), { resume }),
    );
  },
  "a retired id": async ({ evolink }) => {
    await evolink.tasks.resolve(ORDER.client_request_id, { retire: true });
    return evolink.tasks.submit(ORDER);
  },
  "a record that is not JSON": (context) => withEntries(context, { get: () => "{" }),
  "a record of a newer version": (context) => withEntries(context, { get: () => '{"version":9}' }),
  "an order store that takes no write": ({ client }) => {
    const journal = memoryJournal();
    journal.orderStore.put = async () => "stale";
    return client({ journal }).tasks.submit(ORDER);
  },
};

test.each(Object.keys(CASES))("%s", async (name) => {
  const context = virtualSetup(
    { now: () => Date.UTC(2026, 10, 1) },
    { journal: memoryJournal(), maxRetries: 0 },
  );
  const given = CASES[name];
  const ending = typeof given === "function" ? given(context) : context.evolink.tasks.submit(given);
  const error = await ending.catch((thrown) => thrown.toJSON());
  const [className, code, charge, retry, retryable, batch_id] = VERDICTS[name];
  expect(error).toMatchObject({ name: className, code, charge, retryable });
  expect({ retry: error.retry, batch_id: error.batch_id }).toEqual({ retry, batch_id });
  expect(`${error.message}\n${error.next_step}`).toMatchSnapshot();
});
