// Finding jobs for support, and erasing a user.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createJobs } from "evolink-sdk/jobs";
import { fileJournal, folderStore } from "evolink-sdk/node";
import { describe, expect, test, vi } from "vitest";
import { JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { bucket, never, privateStore, wrapJournal } from "../support/journals.js";
import { order } from "../support/order-contract.js";
import { failure, HOUR, png, temporaryFolder } from "../support/setup.js";
import { shopSetup } from "../support/shop.js";
import { migrated } from "../support/sqlite.js";

const ROOMY = { id: "all", limit_usd: 50 };
const textIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .map((path) => path + (statSync(path).isFile() ? readFileSync(path, "utf8") : ""))
    .join();

test("a job is found by its own id, the browser's, an order's and a task's", async () => {
  const outcome = ({ model }) => (model === ROUTED.models[0] ? "failed" : undefined);
  const { as, jobs, evolink, sandbox, syncEvery } = shopSetup({ outcome });
  await as("ann").start("picture", { prompt: "a cup" }, { id: "from the browser" });
  const job = await syncEvery(60_000, 3);
  const { orders } = await evolink.orders.list();
  expect(orders.map(({ job_id }) => job_id)).toEqual([job.id, job.id]);
  for (const id of [
    job.id,
    " from the browser\n",
    ...orders.map((one) => one.client_request_id),
    ...sandbox.ledger.map(({ task_id }) => task_id),
  ])
    expect(await jobs.find(id), id).toEqual([job]);
  expect(await jobs.find("unknown")).toEqual([]);
});

describe("jobs.delete", () => {
  test("keeps the spend and the task, and retires the id", async () => {
    const { store, files } = privateStore();
    const { jobs, evolink, sandbox } = jobsSetup({ taskSeconds: 60 }, { store, budgets: [ROOMY] });
    await jobs.start({ ...JOB, metadata: { user: "7" } });
    expect(await failure(jobs.delete(JOB.id))).toMatchObject({ code: "job_open" });
    sandbox.advance(HOUR);
    expect((await jobs.get(JOB.id)).state).toBe("completed");
    expect(await failure(jobs.delete(JOB.id))).toMatchObject({ code: "job_open" });
    await jobs.wait(JOB.id);
    expect([
      await jobs.delete(JOB.id),
      await jobs.delete(JOB.id),
      await jobs.get(JOB.id),
      files.size,
    ]).toEqual([true, false, null, 0]);
    expect(await failure(jobs.start(JOB))).toMatchObject({ code: "id_retired" });
    expect((await evolink.budgets.status(ROOMY)).spent.uc).toBe("2600");
    expect(await evolink.orders.totals({ by: ["model"] })).toMatchObject([
      { count: 1, cost: { uc: "2600" } },
    ]);
    expect(await evolink.orders.audit({ since: "1d" })).toMatchObject({
      matched: 1,
      unexplained: [],
    });
    await Promise.all([jobs.sync(), evolink.tasks.get(sandbox.ledger[0].task_id)]);
    expect([files.size, sandbox.ledger.length, (await jobs.list()).jobs]).toEqual([0, 1, []]);
  });

  test("throws, and removes nothing, if the store cannot delete", async () => {
    const { jobs } = jobsSetup({}, { store: bucket().store });
    await jobs.start(JOB);
    const job = await jobs.wait(JOB.id);
    expect((await failure(jobs.delete(JOB.id))).message).toMatch(/store.*delete/);
    expect(await jobs.get(JOB.id)).toEqual(job);
  });

  test("deletes an upload with the last job that uses it, though the files host refuses", async () => {
    const { as, evolink, syncEvery, sandbox } = shopSetup({}, { budgets: () => [] });
    const api = as("ann");
    const { file_id } = await api.upload(new Blob([png()]));
    for (const id of "abc")
      await api.start(
        "clip",
        { prompt: id, image_start: id === "c" ? new Blob([png(1)]) : file_id },
        { id },
      );
    await syncEvery(60_000);
    const uploads = async () => (await evolink.files.list()).files.length;
    expect(await as("bob").delete("a")).toBe(false);
    expect([
      await api.delete("a"),
      await uploads(),
      await api.delete("b"),
      await uploads(),
    ]).toEqual([true, 2, true, 1]);
    sandbox.inject("files", { status: 403, code: "forbidden" });
    expect([await api.delete("c"), (await api.list()).jobs]).toEqual([true, []]);
    expect(await failure(api.start("clip", { prompt: "a" }, { id: "a" }))).toMatchObject({
      code: "idempotency_conflict",
    });
  });
});

describe("jobs.deleteAll", () => {
  test.each([
    [{}],
    [{ metadata: {} }],
    [{ metadata: { user: undefined } }],
    [{ metadata: { user: undefined, offer: "clip" } }],
  ])("refuses %j", async (params) => {
    expect(await failure(jobsSetup().jobs.deleteAll(params))).toMatchObject({
      code: "invalid_input",
    });
  });

  test("leaves an order whose result is being stored for the next call", async () => {
    const { store, files } = privateStore();
    let allow = null;
    const put = (file) => new Promise((resolve) => (allow = resolve)).then(() => store.put(file));
    const { jobs, evolink } = jobsSetup({ taskSeconds: 0 }, { store: { ...store, put } });
    const metadata = { user: "7" };
    const running = evolink.tasks.run(order("plain", { metadata }));
    await vi.waitUntil(() => allow);
    expect(await jobs.deleteAll({ metadata })).toEqual({ deleted: 0, open: 1 });
    allow();
    await running;
    expect([files.size, await jobs.deleteAll({ metadata }), files.size]).toEqual([
      1,
      { deleted: 0, open: 0 },
      0,
    ]);
  });

  const KINDS = {
    disk: async () => {
      const folder = temporaryFolder();
      return { journal: fileJournal(folder, { orders: true }), search: () => textIn(folder) };
    },
    SQLite: async () => {
      const { journal, query } = await migrated();
      return {
        journal,
        search: () =>
          JSON.stringify(
            ["entries", "orders", "tags", "budgets"].map((name) =>
              query(`SELECT * FROM evolink_${name}`),
            ),
          ),
      };
    },
  };

  test.each(Object.keys(KINDS))(
    "leaves nothing of a user on %s, though it is killed again and again",
    async (kind) => {
      const { journal, search } = await KINDS[kind]();
      const results = temporaryFolder();
      const budgets = (user) => [{ id: `user:${user}`, limit_usd: 5, per: "day" }];
      const outcome = ({ input }) => (/fails/.test(input.prompt) ? "content_failure" : undefined);
      const shop = shopSetup(
        { outcome },
        { budgets },
        {},
        { journal, store: folderStore(results) },
      );
      const { as, evolink, client, sandbox, syncEvery, jobs } = shop;
      const [user, api] = ["secret-ann", as("secret-ann")];
      const purchases = [
        ["picture", { prompt: "secret cup" }, { id: "secret-1" }],
        ["picture", { prompt: "secret that fails" }, { id: "secret-2" }],
        ["clip", { prompt: "secret clip", image_start: new Blob([png()]) }, { id: "secret-3" }],
      ];
      for (const purchase of purchases) await api.start(...purchase);
      await api.upload(new Blob([png(1)]));
      await evolink.tasks.run(
        order("plain", { input: { prompt: "secret order" }, metadata: { user } }),
      );
      await as("bob").start("picture", { prompt: "kept" }, { id: "kept" });
      await syncEvery(60_000);
      const before = await evolink.budgets.status(budgets(user)[0]);
      expect([search(), readdirSync(results).length]).toEqual([
        expect.stringContaining("secret cup"),
        5,
      ]);

      // Each try dies one write later than the one before, just after that write.
      let report = null;
      for (let lives = 1; !report; lives++) {
        let [writes, die] = [0];
        const death = new Promise((resolve) => (die = resolve));
        const mortal = wrapJournal(async (name, run) => {
          const result = await run();
          return name === "put" && ++writes === Math.ceil(lives / 2) ? (die() ?? never()) : result;
        }, journal);
        for (const name of ["compact", "dump"])
          mortal.orderStore[name] = journal.orderStore[name]?.bind(journal.orderStore);
        report = await Promise.race([
          death,
          createJobs(client({ journal: mortal })).deleteAll({ metadata: { user } }),
        ]);
      }
      expect(report.open).toBe(0);
      expect(search()).not.toContain("secret");
      expect(readdirSync(results).filter((name) => name.startsWith("task"))).toHaveLength(1);
      expect((await evolink.files.list()).files).toEqual([]);
      expect(await evolink.budgets.status(budgets(user)[0])).toEqual(before);
      for (const purchase of purchases.slice(0, 2)) await failure(api.start(...purchase));
      await evolink.tasks
        .submit(order("plain", { input: { prompt: "secret order" } }))
        .catch(() => {});
      expect(sandbox.ledger).toHaveLength(5);
      expect((await jobs.list()).jobs).toMatchObject([{ input: { prompt: "kept" } }]);
    },
  );

  test("counts the jobs that have not finished, and leaves them", async () => {
    const { jobs, sandbox, syncEvery } = jobsSetup({
      taskSeconds: ({ input }) => Number(input.prompt),
    });
    const metadata = { user: "7" };
    for (const prompt of ["1", "1000"])
      await jobs.start({ ...JOB, id: prompt, input: { prompt }, metadata });
    await syncEvery(60_000);
    expect(await jobs.deleteAll({ metadata })).toEqual({ deleted: 1, open: 1 });
    sandbox.advance(HOUR);
    expect((await jobs.wait("1000")).state).toBe("completed");
  });
});
