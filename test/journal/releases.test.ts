// All that a release has stored opens whole, on every journal. write-stored.js made the fixtures.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createClient } from "evolink-sdk/browser";
import { createJobs } from "evolink-sdk/jobs";
import { fileJournal } from "evolink-sdk/node";
import { createRouter } from "evolink-sdk/router";
import { createHandler } from "evolink-sdk/server";
import { describe, expect, test } from "vitest";
import { BUDGET, OFFERS, SETTINGS, WRITTEN_AT } from "../fixtures/scene.js";
import { failure, HOUR, temporaryFolder, virtualSetup } from "../support/setup.js";
import { migrated, withRows } from "../support/sqlite.js";

const STORED = new URL("../fixtures/stored/", import.meta.url);

const OPEN = {
  map: (stored) => new Map(Object.entries(stored)),
  disk: (stored, options) => {
    const folder = temporaryFolder();
    for (const [name, text] of Object.entries(stored)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    return fileJournal(folder, options);
  },
  sqlite: async (stored) => (await withRows(stored)).journal,
};

const WAYS = {
  "as it is": (kind, stored) => OPEN[kind](stored),
  "with orders": (kind, stored) => OPEN[kind](stored, { orders: true }),
  "moved to SQL": async (kind, stored) =>
    (await migrated({ previous: await OPEN[kind](stored) })).journal,
};

const cases = readdirSync(STORED).flatMap((name) => {
  const [, version, kind] = /^(0\.\d)-(\w+)\.json$/.exec(name) ?? [];
  const ways = Object.keys(WAYS).filter(
    (way) => way !== "with orders" || (kind === "disk" && version < "0.3"),
  );
  return version ? ways.map((way) => [version, kind, way]) : [];
});

describe.each(cases)("what %s stored in a journal of the kind %s, %s", (version, kind, way) => {
  const { submits, shown, stored } = JSON.parse(
    readFileSync(new URL(`${version}-${kind}.json`, STORED), "utf8"),
  );

  async function open() {
    const journal = await WAYS[way](kind, stored);
    const context = virtualSetup(
      { ...SETTINGS, now: () => WRITTEN_AT + 60_000, log: { lines: submits, append() {} } },
      { apiKey: "sk-first", journal, budgets: journal.orderStore && [BUDGET] },
    );
    await context.evolink.account.balance();
    const { ledger } = context.sandbox;
    const bought = () =>
      ledger
        .slice(submits.length)
        .map(({ input }) => input.prompt)
        .sort();
    const taskOf = (prompt) => ledger.findLast(({ input }) => input.prompt === prompt).task_id;
    return { ...context, bought, taskOf };
  }

  const request = (id) => ({
    model: "z-image-turbo",
    input: { prompt: id },
    client_request_id: id,
  });

  test("buys no id twice, and resends an order in doubt under its old key", async () => {
    const { evolink, client, bought, taskOf } = await open();
    const repeats = async (ids, { tasks } = evolink) => {
      for (const id of ids) expect((await tasks.submit(request(id))).task_id, id).toBe(taskOf(id));
    };
    await repeats(["pruned", "stored", "completed", "fails", "is cancelled", "slow", "in doubt"]);
    await repeats(shown ? ["slow only in entries", "slow only on its row"] : []);
    await repeats(["slow of a name", "in doubt of a name"], client({ accountId: "team" }));
    await repeats(["slow of another key"], client({ apiKey: "sk-other" }));
    const inputs = [{ prompt: "batch 0" }, { prompt: "batch 1" }];
    const { items } = await evolink.tasks.submitBatch({
      model: "z-image-turbo",
      inputs,
      client_request_id: "batch",
    });
    expect(items.map(({ task_id }) => task_id)).toEqual(inputs.map(({ prompt }) => taskOf(prompt)));
    if (version > "0.1") {
      expect(await failure(evolink.tasks.submit(request("retired")))).toMatchObject({
        code: "id_retired",
      });
      const routed = {
        type: "image",
        input: { prompt: "second" },
        models: ["z-image-turbo", "krea-2-turbo"],
        client_request_id: "routed",
      };
      expect((await createRouter(evolink).run(routed)).task.id).toBe(taskOf("second"));
    }
    const other = { ...request("completed"), input: { prompt: "another" } };
    expect(await failure(evolink.tasks.submit(other))).toMatchObject({
      code: "idempotency_conflict",
    });
    expect(bought()).toEqual([]);

    const unsent = ["abandoned", "in doubt and unsent", "refused"];
    await repeats([...unsent, ...unsent]);
    expect(bought()).toEqual(unsent);
  });

  test("knows its orders without the service's help, and keeps them from another account", async () => {
    const { evolink, client, sandbox, sent, taskOf } = await open();
    sandbox.advance(48 * HOUR);
    const before = sent("submit").length;
    for (const id of ["slow", "completed", ...(shown ? ["slow only in entries"] : [])])
      expect(await evolink.tasks.submit(request(id)), id).toMatchObject({
        task_id: taskOf(id),
        reserved: { uc: "2600" },
      });
    for (const [id, state] of [
      ["refused", "refused"],
      ["in doubt", "outcome_unknown"],
    ])
      expect(await evolink.orders.get(id), id).toMatchObject({ state, model: "z-image-turbo" });
    sandbox.settings.accountOf = (key) => key;
    for (const id of ["slow", "in doubt"])
      expect(
        (await failure(client({ apiKey: "sk-stranger" }).tasks.submit(request(id)))).code,
        id,
      ).toBe("credential_changed");
    expect(sent("submit")).toHaveLength(before);
    if (shown)
      expect((await client({ apiKey: "sk-stranger" }).budgets.status(BUDGET)).spent.uc).toBe("0");
  });

  test.runIf(shown)("shows its orders and spend, and settles them", async () => {
    const { evolink, sandbox, client } = await open();
    const list = async () => (await evolink.orders.list({ limit: 200 })).orders;
    const wasInDoubt = ({ state }) => state === "outcome_unknown";
    expect(await list()).toMatchObject(
      shown.orders.map((order) =>
        wasInDoubt(order) ? { client_request_id: order.client_request_id } : order,
      ),
    );
    expect(await evolink.budgets.status(BUDGET)).toEqual(shown.budget);

    const team = client({ accountId: "team" });
    await team.tasks.submit(request("in doubt of a name"));
    sandbox.advance(700_000);
    await team.orders.sync();
    for (const id of ["in doubt", "in doubt and unsent"]) await evolink.tasks.submit(request(id));
    const jobs = createJobs(evolink, { onStart() {}, onEnd() {} });
    await jobs.cancel("job for review");
    for (let runs = 0; runs < 3; runs++) {
      sandbox.advance(700_000);
      await jobs.sync();
    }
    const orders = await list();
    const givenUp = orders.filter(({ state }) => /unknown|running/.test(state));
    expect(givenUp.map(({ job_id }) => job_id)).toEqual(
      shown.jobs.length > 0 ? ["job for review"] : [],
    );
    const cancelled = 2600;
    const charged = sandbox.ledger
      .filter(({ state, input }) => state === "charged" && !/of a name/.test(input.prompt))
      .reduce((sum, { amount }) => sum + Number(amount.uc), cancelled);
    const { held, spent } = await evolink.budgets.status(BUDGET);
    expect(Number(held.uc) + Number(spent.uc)).toBe(charged + 2600 * givenUp.length);
  });

  test.runIf(shown?.jobs?.length)("shows its jobs and uploads, and finishes the jobs", async () => {
    const { client, sandbox, bought } = await open();
    const [started, ended] = [[], []];
    const store = { put: ({ key }) => `https://bucket.invalid/${key}`, delete() {} };
    const jobs = createJobs(client({ store }), {
      onStart: ({ id }) => started.push(id),
      onEnd: ({ id }) => ended.push(id),
    });
    expect((await jobs.list()).jobs).toMatchObject(shown.jobs);
    const handler = createHandler(jobs, { user: () => "cy", offers: OFFERS, price: () => 3 });
    const api = createClient({
      baseUrl: "https://shop.invalid",
      fetch: (url, init) => handler(new Request(url, init)),
    });
    const { input } = await api.get("slow sold");
    expect(await api.price("clip", input)).toEqual({ price: 3, problems: [] });
    expect(await api.start("clip", input, { id: "slow sold" })).toMatchObject({
      state: "running",
      price: 3,
    });
    expect(
      await jobs.start({
        id: "job completed",
        model: "z-image-turbo",
        input: { prompt: "job completed" },
      }),
    ).toMatchObject({ state: "completed" });
    const models = ["z-image-turbo", "krea-2-turbo"];
    expect(
      (
        await jobs.start({
          id: "job routed",
          type: "image",
          input: { prompt: "slow second" },
          models,
        })
      ).model,
    ).toBe(models[1]);

    for (let runs = 0; runs < 3; runs++) {
      sandbox.advance(700_000);
      await jobs.sync();
    }
    const states = Object.fromEntries(
      (await jobs.list()).jobs.map(({ id, state }) => [id.replace(/.*:/, ""), state]),
    );
    expect(
      Object.entries(states)
        .filter(([, state]) => state !== "completed")
        .sort(),
    ).toEqual([
      ["job being cancelled", "cancelled"],
      ["job cancelled", "cancelled"],
      ["job fails", "failed"],
      ["job for review", "needs_review"],
    ]);
    expect(bought()).toEqual(["job before onStart", "job queued"]);
    expect(started).toEqual(["job before onStart"]);
    expect(ended).toContain("job before onEnd");
    expect(ended).not.toContain("job completed");
    expect(ended).toEqual([...new Set(ended)]);

    const budget = await client().budgets.status(BUDGET);
    expect(await jobs.deleteAll({ metadata: { user: "cy" } })).toMatchObject({ open: 0 });
    expect((await api.list()).jobs).toEqual([]);
    expect((await api.price("clip", input)).problems).toMatchObject([{ field: "image_start" }]);
    expect(await client().budgets.status(BUDGET)).toEqual(budget);
  });
});
