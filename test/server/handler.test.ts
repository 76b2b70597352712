import { readFileSync } from "node:fs";
import { memoryJournal } from "evolink-sdk";
import { JobRefusal } from "evolink-sdk/jobs";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { down } from "../support/journals.js";
import { mp4 } from "../support/media.js";
import { fits } from "../support/order-contract.js";
import { collect, failure, HOUR, KEY, onFakeClock, png } from "../support/setup.js";
import { OFFERS, shopSetup, tabStorage } from "../support/shop.js";

const CUP = { prompt: "a cup" };
const picture = (seed) => new Blob([png(seed)]);
const post = (shop, route, body, headers) =>
  shop.fetch(`/api/media/${route}`, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: {
      "x-user": "ann",
      "x-evolink-client": "1",
      "content-type": "application/json",
      ...headers,
    },
  });

describe("forms and prices", () => {
  test("a form has the offer's fields, in its order", async () => {
    const api = shopSetup().as("ann");
    expect((await api.form("clip")).fields).toEqual([
      { name: "prompt", control: "text", required: expect.any(Boolean), max: 2500 },
      { name: "image_start", control: "file", required: true, accept: "image/jpeg,image/png" },
      { name: "duration", control: "number", required: false, default: 5, min: 3, max: 15 },
    ]);
    expect((await api.form("picture")).fields[1]).toMatchObject({
      control: "select",
      options: expect.arrayContaining(["16:9"]),
    });
    expect((await api.form("edit")).fields).toMatchObject([
      {},
      { control: "files", max: 3 },
      { control: "checkbox" },
    ]);
    expect((await failure(api.form("constructor"))).code).toBe("not_found");
  });

  test.each([
    ["clip", {}, 118, []],
    ["clip", { duration: null, prompt: "" }, 118, []],
    ["picture", {}, 9, []],
    ["edit", { duration: 15 }, null, ["duration"]],
    ["clip", { duration: 99, model: "x" }, null, ["duration", "model"]],
  ])("the price of %s for %j is %s", async (offer, input, price, fields) => {
    const answer = await shopSetup().as("ann").price(offer, input);
    expect({ price: answer.price, fields: answer.problems.map(({ field }) => field) }).toEqual({
      price,
      fields,
    });
  });

  test.each([
    [{ model: "kling-v3-text-to-video", fields: ["model_params"] }, "is an object"],
    [{ model: "kling-v3-text-to-video", fields: ["model_params.multi_prompt"] }, "is an object"],
    [{ model: "seedance-2.5-draft-to-video", fields: ["source_task_id"] }, "task's id"],
    [{ model: "z-image-turbo", fields: ["promt"] }, "is not a parameter"],
    [{ model: "z-image-turbo", fields: ["seed"], fixed: { seed: 1 } }, "is also fixed"],
    [{ model: "z-imag", fields: [] }, "no model"],
    [{ model: "z-image-turbo", fields: [], max_cost: 1 }, "max_cost_usd"],
  ])("the offer %j cannot be opened", (offer, words) => {
    expect(() => shopSetup({}, { offers: { offer } })).toThrow(words);
  });
});

describe("buying", () => {
  test("a picture, and then a clip from it, with nothing of the wholesale side in any answer", async () => {
    const shop = shopSetup({}, { budgets: (user) => [{ id: `user:${user}`, limit_usd: 5 }] });
    const api = shop.as("ann");
    await api.start("picture", CUP, { id: "a", price: 9 });
    const { results, ...job } = await api.get("a");
    expect(job).toEqual({
      id: "a",
      offer: "picture",
      state: "completed",
      input: CUP,
      price: 9,
      progress: 100,
      steps: null,
      error: null,
      created_at: expect.any(Number),
    });
    await api.start("clip", { prompt: "turn", image_start: results[0].file_id });
    await api
      .start("clip", { prompt: "turn", image_start: picture(1), duration: 99 })
      .catch(() => {});
    await api.start("clip", { prompt: "turn", image_start: picture(1) });
    expect(shop.sandbox.ledger[1].input).toEqual({
      prompt: "turn",
      image_start: results[0].url,
      quality: "720p",
    });
    expect(shop.ended[0].metadata).toEqual({ user: "ann", offer: "picture", price: "9" });
    expect((await api.list()).jobs.map(({ offer }) => offer)).toEqual(["clip", "clip", "picture"]);
    const said = shop.answers
      .map(({ text }) => text)
      .join()
      .replaceAll(results[0].url, "");
    expect(said).not.toMatch(new RegExp(`${KEY}|kling|turbo|720p|task-|user:|usd|"uc"|/files/`));
    expect(new Set(shop.answers.map(({ cache }) => cache))).toEqual(new Set(["no-store"]));
  });

  test("a clip is measured once, at its upload, and a nested field has a dotted name", async () => {
    const shop = shopSetup();
    const { file_id, ...facts } = await shop.as("ann").upload(await mp4(4));
    expect(facts).toEqual({ mime_type: "video/mp4", seconds: 4, width: 1280, height: 720 });
    shop.handler = shop.open({}, shop.worker({ probe: undefined }));
    const input = { ...CUP, video_urls: [file_id] };
    expect((await shop.as("ann").price("edit", input)).price).toBe(239);
    expect(await shop.as("ann").start("edit", input)).toMatchObject({
      state: "running",
      price: 239,
    });
    await shop.as("ann").start("search", { ...CUP, "model_params.web_search": false });
    expect(shop.sandbox.ledger[1].input.model_params).toEqual({ web_search: false });
  });

  test.each([
    [{ model: "mj-v7" }, "model"],
    [{ max_cost_usd: 9 }, "max_cost_usd"],
    [{ id: "a".repeat(101) }, "id"],
    [{ price: "9" }, "price"],
    [{ input: { ...CUP, quality: "4k" } }, "quality"],
    [{ input: { ...CUP, image_start: "https://example.com/a.png" } }, "image_start"],
    [{ input: { ...CUP, image_start: { url: "a" } } }, "image_start"],
    [{ input: CUP }, "image_start"],
    [{ input: { ...CUP, duration: 5.5 } }, "duration"],
    [{ offer: "picture", input: { ...CUP, aspect_ratio: "9:9" } }, "aspect_ratio"],
    [{ offer: "picture", input: { prompt: 7 } }, "prompt"],
  ])("%j gets a 400 that names %s, and buys nothing", async (more, field) => {
    const shop = shopSetup();
    const response = await post(shop, "start", { id: "a", offer: "clip", input: CUP, ...more });
    expect({ status: response.status, ...(await response.json()).error }).toMatchObject({
      status: 400,
      code: "invalid_input",
      problems: [{ field }],
    });
    expect((await shop.jobs.list()).jobs).toEqual([]);
  });

  test("only a complete price within the cap is sold, and only at the price shown or a lower one", async () => {
    const offers = {
      ...OFFERS,
      partial: { model: "gemini-3-pro-image-preview", fields: ["prompt"] },
    };
    const shop = shopSetup({}, { offers });
    const api = shop.as("ann");
    expect((await failure(api.start("partial", CUP))).code).toBe("invalid_input");
    expect(
      await failure(api.start("edit", { ...CUP, video_urls: [await mp4(4)], duration: 15 })),
    ).toMatchObject({ code: "invalid_input" });
    expect((await failure(api.start("picture", CUP, { price: 8 }))).code).toBe("price_changed");
    expect(shop.sandbox.ledger).toEqual([]);
    expect((await api.start("picture", CUP, { price: 1000 })).price).toBe(9);
  });

  test("a repeat is recognised whatever has happened to prices, offers and limits", async () => {
    const shop = shopSetup();
    await shop.as("ann").start("picture", CUP, { id: "a" });
    shop.handler = shop.open({ offers: {}, limits: { openJobs: 0 } });
    expect(await shop.as("ann").start("picture", CUP, { id: "a", price: 0 })).toMatchObject({
      id: "a",
      price: 9,
    });
    expect(
      (await failure(shop.as("ann").start("picture", { prompt: "b" }, { id: "a" }))).code,
    ).toBe("idempotency_conflict");
    expect(shop.sandbox.ledger).toHaveLength(1);
  });

  test.each([
    [
      {},
      {},
      { onStart: () => Promise.reject(new JobRefusal("Top up.", { code: "no_credits" })) },
      "no_credits",
    ],
    [{}, { budgets: () => [fits(0)] }, {}, "limit_reached"],
    [{ outcome: () => "content_failure" }, {}, {}, "content_policy_violation"],
    [{ outcome: () => "cancelled" }, {}, {}, "task_failed"],
  ])(
    "a failed job has a code of its own, and none of the service's words",
    async (settings, options, hooks, code) => {
      const api = shopSetup(settings, options, hooks).as("ann");
      const { id } = await api.start("picture", CUP);
      const job = await api.get(id);
      expect(job).toMatchObject({ state: "failed", error: { code } });
      expect(job.error.message).not.toMatch(/Simulated|credits\.|\$|EvoLink/);
    },
  );

  test("a job that needs review is shown as running, and without a price function no price is shown", async () => {
    const shop = shopSetup({}, { price: undefined });
    shop.sandbox.inject("submit", "drop_after");
    const { id } = await shop.as("ann").start("picture", CUP);
    expect((await shop.syncEvery(24 * HOUR)).state).toBe("needs_review");
    expect(await shop.as("ann").get(id)).toMatchObject({
      state: "running",
      error: null,
      price: null,
    });
  });
});

describe("users", () => {
  test("cannot see or use each other's jobs and files", async () => {
    const shop = shopSetup();
    const [ann, bob] = [shop.as("ann"), shop.as("bob")];
    await ann.start("picture", CUP, { id: "a" });
    const files = [(await ann.get("a")).results[0], await ann.upload(picture())];
    expect({ job: await bob.get("a"), ...(await bob.list()) }).toEqual({
      job: null,
      jobs: [],
      next_cursor: null,
    });
    for (const { file_id } of files)
      expect(
        (await failure(bob.start("clip", { ...CUP, image_start: file_id }))).problems,
      ).toMatchObject([{ field: "image_start" }]);
    await bob.start("picture", { prompt: "a jug" }, { id: "a" });
    expect(shop.sandbox.ledger).toHaveLength(2);
    shop.sandbox.advance(71 * HOUR);
    for (const { file_id } of files)
      expect(
        (await failure(ann.start("clip", { ...CUP, image_start: file_id }))).message,
      ).toContain("expired");
  });

  test("have limits that are exact under a rush", async () => {
    const shop = shopSetup(
      { taskSeconds: 100 },
      { limits: { openJobs: 3, uploadsPerDay: 2, uploadBytes: 100 } },
    );
    const rush = async (call) =>
      (await Promise.allSettled([1, 2, 3, 4, 5, 6].map(call)))
        .map(({ reason }) => reason?.code ?? "ok")
        .sort();
    const api = shop.as("ann");
    expect((await failure(api.upload(new Blob(["text"])))).problems).toMatchObject([
      { field: "file" },
    ]);
    expect((await failure(api.upload(new Blob([new Uint8Array(101)])))).code).toBe(
      "file_too_large",
    );
    expect(await rush((n) => api.start("picture", CUP, { id: `${n}` }))).toEqual([
      ...Array(3).fill("limit_reached"),
      "ok",
      "ok",
      "ok",
    ]);
    expect(await rush((n) => api.upload(picture(n)))).toEqual([
      ...Array(4).fill("limit_reached"),
      "ok",
      "ok",
    ]);
    await shop.as("bob").start("picture", CUP);
    await shop.syncEvery(24 * HOUR);
    await Promise.all([api.start("picture", CUP), api.upload(picture(9))]);
    expect(shop.sandbox.ledger).toHaveLength(5);
  });

  test("need a name, and the client's header, which no other site may send", async () => {
    const shop = shopSetup();
    const body = JSON.stringify({ id: "a", offer: "picture", input: CUP });
    expect((await failure(shop.as("").start("picture", CUP))).code).toBe("unauthorized");
    expect(
      (
        await shop.fetch("/api/media/start", {
          method: "POST",
          body,
          headers: { "x-user": "ann", "content-type": "application/json" },
        })
      ).status,
    ).toBe(401);
    expect(
      (await shop.fetch("/api/media/start", { method: "OPTIONS" })).headers.has(
        "access-control-allow-origin",
      ),
    ).toBe(false);
    expect((await post(shop, "start", body, { "content-type": "text/plain" })).status).toBe(400);
    expect((await post(shop, "start", " ".repeat(100_001))).status).toBe(400);
    for (const user of [down, () => ({ id: 7 })]) {
      shop.handler = shop.open({ user });
      expect((await post(shop, "start", body)).status).toBe(503);
    }
    expect({ errors: shop.errors.length, tasks: shop.sandbox.ledger.length }).toEqual({
      errors: 2,
      tasks: 0,
    });
  });

  test("a callback needs no user, and gets an empty answer", async () => {
    const shop = shopSetup();
    await shop.as("ann").start("picture", CUP);
    for (const id of [shop.sandbox.ledger[0].task_id, "task-unified-1-other"]) {
      const response = await shop.fetch("/api/media/callback", {
        method: "POST",
        body: JSON.stringify({ id }),
      });
      expect({ status: response.status, text: await response.text() }).toEqual({
        status: 204,
        text: "",
      });
    }
    expect(shop.ended).toHaveLength(1);
  });
});

describe("the browser's client", () => {
  test("buys once for a double click, a lost answer and a reload, and again two seconds after an answer", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const shop = shopSetup();
    const storage = tabStorage();
    const input = () => ({ ...CUP, image_start: picture() });
    const losing = shop.as("ann", {
      storage,
      fetch: (url, init) =>
        shop.fetch(url, init).then((answer) => (url.endsWith("start") ? down() : answer)),
    });
    expect((await failure(losing.start("clip", input()))).code).toBe("unavailable");
    vi.advanceTimersByTime(60_000);
    const api = shop.as("ann", { storage });
    await Promise.all([api.start("clip", input()), api.start("clip", input())]);
    vi.advanceTimersByTime(1900);
    await api.start("clip", input());
    expect(shop.sandbox.ledger).toHaveLength(1);
    vi.advanceTimersByTime(2000);
    await api.start("clip", input());
    expect(shop.sandbox.ledger).toHaveLength(2);
  });

  test(
    "watch outlasts an outage, slows down, and stops at the end",
    onFakeClock(async () => {
      const shop = shopSetup({ taskSeconds: 120 }, {}, {}, { clock: undefined });
      const { id } = await shop.as("ann").start("picture", CUP);
      let polls = 0;
      const fetch = async (...args) =>
        ++polls < 5 ? new Response("Bad gateway", { status: 502 }) : shop.fetch(...args);
      const seen = await collect(shop.as("ann", { fetch }).watch(id));
      expect(seen.at(-1).state).toBe("completed");
      expect(polls).toBeLessThan(35);
      expect((await failure(collect(shop.as("ann").watch("other")))).code).toBe("not_found");
    }),
  );
});

test("an upload that version 1 recorded can be used", async () => {
  const journal = memoryJournal();
  await journal.orderStore.put(
    JSON.parse(readFileSync("test/fixtures/stored/upload-v1.json", "utf8")),
  );
  const shop = shopSetup({ now: () => Date.UTC(2026, 10, 1) }, {}, {}, { journal });
  const { file_id } = await shop.as("ann").upload(picture());
  expect((await shop.as("ann").start("clip", { ...CUP, image_start: file_id })).state).toBe(
    "running",
  );
  expect(shop.sent("upload")).toEqual([]);
});

test("no request gives a 500, reaches another user's job or file, or makes the server fetch a link", async () => {
  const shop = shopSetup({}, { limits: { openJobs: 1000 } });
  const bob = shop.as("bob");
  await bob.start("picture", { prompt: "SECRET" }, { id: "bobs" });
  const [result] = (await bob.get("bobs")).results;
  const upload = await bob.upload(picture(7));
  const own = await shop.as("ann").upload(picture(1));
  const word = fc.constantFrom(
    "bobs",
    "a",
    "",
    "__proto__",
    "\ud800",
    "\0",
    "../x",
    "https://example.com/a.mp4",
    result.url,
    result.file_id,
    upload.file_id,
    own.file_id,
    "16:9",
  );
  const value = fc.oneof(
    word,
    word,
    fc.integer({ min: -1, max: 20 }),
    fc.array(word),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const field = fc.constantFrom(
    ...Object.values(OFFERS).flatMap(({ fields }) => fields),
    "__proto__",
    "callback_url",
  );
  const input = fc.dictionary(field, value, { maxKeys: 2 }).map((more) => ({ ...CUP, ...more }));
  const offer = fc.constantFrom(...Object.keys(OFFERS), "toString");
  const body = fc.oneof(
    fc.record({ id: fc.oneof(word, fc.string()), offer, input }),
    fc.record({ offer, input }),
    value,
  );
  const route = fc.constantFrom(
    "start",
    "start",
    "start",
    "price",
    "upload",
    "callback",
    "job",
    "jobs",
    "form",
    "%",
    "",
  );
  shop.answers.length = 0;
  await fc.assert(
    fc.asyncProperty(route, body, word, async (name, sent, query) => {
      const url = `${name}?${new URLSearchParams({ id: query, offer: query, cursor: query })}`;
      const get = () =>
        shop.fetch(`/api/media/${url}`, { headers: { "x-user": "ann", "x-evolink-client": "1" } });
      expect(
        (await (/^(job|form)/.test(name) ? get() : post(shop, url, JSON.stringify(sent)))).status,
      ).toBeLessThan(500);
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(shop.answers.map(({ text }) => text).join()).not.toContain("SECRET");
  const files = shop.sandbox.ledger.flatMap(({ input }) =>
    [input.image_start, input.video_urls].flat().filter(Boolean),
  );
  expect(new Set(files).size).toBeLessThanOrEqual(1);
  expect(files).not.toContain(result.url);
  expect(shop.sandbox.ledger.length).toBeGreaterThan(5);
  expect([...shop.sent("result"), ...shop.sent("unknown")]).toEqual([]);
});
