import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { fileJournal } from "evolink-sdk/node";
import { describe, expect, test, vi } from "vitest";
import {
  failure,
  HOUR,
  IMAGE,
  KEY,
  onFakeClock,
  png,
  prompts,
  setup,
  temporaryFolder,
  virtualSetup,
} from "../../support/setup.js";

const ORDER = { ...IMAGE, client_request_id: "order-42" };

/** A request whose task was made, and whose answer was lost. */
async function unresolved(request = ORDER, clientOptions = {}, sandboxOptions = {}) {
  const context = setup(sandboxOptions, { journal: new Map(), maxRetries: 0, ...clientOptions });
  context.sandbox.inject("submit", "drop_after");
  await failure(context.evolink.tasks.submit(request));
  return context;
}

function failingAt(pattern) {
  const entries = new Map();
  return {
    get: (key) => entries.get(key),
    set: async (key, value) =>
      pattern.test(key) ? Promise.reject(new Error("disk full")) : entries.set(key, value),
  };
}

describe("with a journal", () => {
  test("an id is required", async () => {
    expect(
      (await failure(setup({}, { journal: new Map() }).evolink.tasks.submit(IMAGE))).message,
    ).toContain("client_request_id");
  });

  test("an accepted request needs no POST and no approval, even after the service has forgotten its key", async () => {
    const journal = new Map();
    const { sandbox, client } = setup({}, { journal });
    const { task_id } = await client().tasks.submit(ORDER);
    sandbox.advance(48 * HOUR);
    const before = sandbox.requests.length;
    expect(await client().tasks.submit({ ...ORDER, max_cost_usd: 0.0001 })).toMatchObject({
      task_id,
      replayed: true,
    });
    expect(
      await failure(client().tasks.submit({ ...ORDER, input: { prompt: "b" } })),
    ).toMatchObject({
      code: "idempotency_conflict",
      charge: "accepted",
      task_id,
    });
    expect(sandbox.requests).toHaveLength(before);
    expect(JSON.stringify([...journal])).not.toContain(KEY);
  });

  test("an unresolved request resends its recorded body, with no new upload or approval", async () => {
    const request = {
      ...ORDER,
      model: "gpt-image-2",
      input: { prompt: "a", image_urls: [png()] },
      max_cost_usd: 1,
    };
    const { sandbox, client, sent } = await unresolved(
      request,
      {},
      { quirks: { stableUploadUrls: false } },
    );
    sandbox.settings.priceFactor = 1000;
    expect((await client().tasks.submit(request)).task_id).toBe(sandbox.ledger[0].task_id);
    expect(sent("upload")).toHaveLength(1);
  });

  test("a later refusal speaks for every attempt", async () => {
    const { sandbox, client } = await unresolved();
    sandbox.inject("submit", "key_expired");
    expect((await failure(client().tasks.submit(ORDER))).charge).toBe("possible");
    expect(
      (await failure(client().tasks.submit(ORDER, { signal: AbortSignal.abort() }))).charge,
    ).toBe("possible");
  });

  test(
    "after 23 hours it is not resent until it is resolved",
    onFakeClock(async () => {
      const { sandbox, evolink, sent } = await unresolved();
      vi.setSystemTime(Date.now() + 23 * HOUR);
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        code: "resend_window_expired",
        retry: "reconcile",
      });
      const { task_id } = sandbox.ledger[0];
      await evolink.tasks.resolve("order-42", { task_id });
      expect((await evolink.tasks.submit(ORDER)).task_id).toBe(task_id);
      expect(
        (await failure(evolink.tasks.resolve("order-42", { abandon: true }))).message,
      ).toContain(task_id);
      expect(sent("submit")).toHaveLength(1);
    }),
  );

  test("an abandoned request starts afresh, as does one that was only ever refused", async () => {
    const { sandbox, evolink } = setup({}, { journal: new Map(), maxRetries: 0 });
    sandbox.inject("submit", "rate_limit", "drop_before");
    expect((await failure(evolink.tasks.submit(ORDER))).charge).toBe("none");
    expect((await failure(evolink.tasks.submit({ ...ORDER, input: { prompt: "b" } }))).charge).toBe(
      "possible",
    );
    await evolink.tasks.resolve("order-42", { abandon: true });
    await evolink.tasks.submit({ ...ORDER, input: { prompt: "c" } });
    expect(sandbox.ledger).toMatchObject([{ input: { prompt: "c" } }]);
  });

  test("it is resent under another key only if accountId vouches for it", async () => {
    const apiKey = "sk-another";
    expect((await failure((await unresolved()).client({ apiKey }).tasks.submit(ORDER))).code).toBe(
      "credential_changed",
    );
    expect(
      (
        await (
          await unresolved(ORDER, { accountId: "acme" })
        )
          .client({ apiKey })
          .tasks.submit(ORDER)
      ).replayed,
    ).toBe(true);
  });

  test("a journal that cannot be written stops the send", async () => {
    const { evolink, sent } = setup({}, { journal: failingAt(/./) });
    expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
      code: "journal_unavailable",
      charge: "none",
    });
    expect(sent("submit")).toEqual([]);
  });

  test("one that fails after acceptance does not lose the task", async () => {
    const { sandbox, evolink } = virtualSetup({}, { journal: failingAt(/rows.*2$/) });
    expect(await evolink.tasks.submit(ORDER)).toMatchObject({
      task_id: sandbox.ledger[0].task_id,
      warnings: [expect.stringContaining("disk full")],
    });
  });
});

describe("fileJournal", () => {
  test("of many writers of one key, exactly one wins, and nothing else is left", async () => {
    const folder = temporaryFolder();
    const key = "evolink/a/b/../../c:*?/attempt/0";
    const wins = await Promise.all(
      prompts(20).map(({ prompt }) => fileJournal(folder).setIfAbsent(key, prompt)),
    );
    expect(wins.filter(Boolean)).toHaveLength(1);
    expect([await fileJournal(folder).get(key), readdirSync(folder).length]).toEqual([
      `shot ${wins.indexOf(true)}`,
      1,
    ]);
  });

  test("two workers on one id send one POST", async () => {
    const folder = temporaryFolder();
    const { client, sent } = setup();
    const [a, b] = await Promise.all(
      [1, 2].map(() => client({ journal: fileJournal(folder) }).tasks.submit(ORDER)),
    );
    expect([a.task_id, sent("submit").length]).toEqual([b.task_id, 1]);
  });

  test.each([0, 20])(
    "a record cut to %i bytes is reported, and not taken for absent",
    async (size) => {
      const folder = temporaryFolder();
      const { evolink, sent } = setup({}, { journal: fileJournal(folder) });
      await evolink.tasks.submit(ORDER);
      for (const name of readdirSync(folder)) truncateSync(join(folder, name), size);
      expect(await failure(evolink.tasks.submit(ORDER))).toMatchObject({
        code: "journal_damaged",
        charge: "possible",
        retry: "reconcile",
      });
      expect(sent("submit")).toHaveLength(1);
    },
  );
});
