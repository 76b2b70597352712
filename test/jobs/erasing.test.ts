// What a delete takes with it, and what it must leave.
import { setImmediate } from "node:timers/promises";
import { memoryJournal } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { describe, expect, test, vi } from "vitest";
import { SETTINGS, WRITTEN_AT } from "../fixtures/scene.js";
import { JOB, jobsSetup } from "../support/jobs.js";
import { bucket, down, never, privateStore, wrapJournal } from "../support/journals.js";
import { gate, order } from "../support/order-contract.js";
import {
  collect,
  failure,
  fixture,
  HOUR,
  png,
  STILL,
  virtualSetup,
  withTasks,
} from "../support/setup.js";
import { shopSetup } from "../support/shop.js";
import { migrated, withRows } from "../support/sqlite.js";
import { clip, edit, FILM, failing, setup } from "../support/steps.js";

const metadata = { user: "7" };
const uploadsOf = async ({ files }) => (await files.list()).files.length;
const textOf = async ({ orderStore }) => JSON.stringify(await collect(orderStore.dump()));

/** A client on the database that 0.3 wrote, some hours later. */
async function storedBy03(hours) {
  const { stored, submits } = fixture("0.3-sqlite");
  const { journal, query } = await withRows(stored);
  const { evolink } = virtualSetup(
    { ...SETTINGS, now: () => WRITTEN_AT + hours * HOUR, log: { lines: submits, append() {} } },
    { apiKey: "sk-first", journal, store: privateStore().store },
  );
  return { evolink, journal, query };
}

describe("uploads", () => {
  test("of a job go with the last job that has them", async () => {
    const { run, jobs, evolink } = setup();
    for (const id of "abc") await run(id, { one: edit(id, new Blob([png()])) });
    await jobs.delete("c");
    expect(await uploadsOf(evolink)).toBe(1);
    await run("d", { one: edit("d", new Blob([png()])) });
    const left = [];
    for (const id of "abd") left.push(await jobs.delete(id).then(() => uploadsOf(evolink)));
    expect(left).toEqual([1, 1, 0]);
  });

  test.each([
    [{ offer: "clip" }, 2],
    [{ user: "ann", offer: "clip" }, 2],
    [{ user: "ann" }, 1],
  ])(
    "that no job has are left by a deleteAll of %j, unless they are that user's",
    async (given, left) => {
      const { as, jobs, evolink } = shopSetup();
      for (const [at, user] of ["ann", "bob"].entries()) await as(user).upload(new Blob([png(at)]));
      await jobs.deleteAll({ metadata: given });
      expect(await uploadsOf(evolink)).toBe(left);
    },
  );

  test.each([
    ["memory", async () => memoryJournal()],
    ["SQL", async () => (await migrated()).journal],
  ])(
    "that version 1 recorded in %s are found by their user, in one search",
    async (_where, open) => {
      const journal = await open();
      const { jobs, evolink, sandbox } = jobsSetup(STILL, { journal });
      await journal.orderStore.put(fixture("upload-v1"));
      await evolink.tasks.run(order("kept"));
      sandbox.inject("submit", "stored_server_error");
      await jobs.start(JOB).then(() => jobs.wait(JOB.id));
      const dump = vi.spyOn(journal.orderStore, "dump");
      await jobs.deleteAll({ metadata: { user: "bob" } });
      expect(await textOf(journal)).toContain("/files/");
      await jobs.deleteAll({ metadata: { user: "ann" } });
      expect(dump.mock.calls.filter(([onlyUntagged]) => onlyUntagged)).toHaveLength(1);
      expect(await textOf(journal)).not.toMatch(/ann|\/files\//);
      expect((await evolink.orders.get("kept")).state).toBe("completed");
    },
  );
});

test("a job that version 1 sold takes its own upload with it", async () => {
  const { evolink, journal } = await storedBy03(1);
  const jobs = createJobs(evolink, { onEnd() {} });
  const sold = (await jobs.list({ metadata: { user: "cy" } })).jobs;
  const uploads = async () => new Set((await textOf(journal)).match(/upload:\w+/g)).size;
  expect(await uploads()).toBe(2);
  for (const { id } of sold) await jobs.wait(id).then(() => jobs.delete(id));
  expect(await uploads()).toBe(1);
});

describe("what an earlier journal holds of an order", () => {
  async function moved(journal = new Map()) {
    const context = virtualSetup(STILL, { journal });
    await context.evolink.tasks.run(
      order("a", { input: { prompt: "secret" }, metadata: { user: "secret" } }),
    );
    const orders = {
      ...memoryJournal(),
      get: (key) => journal.get(key),
      set: (key, value) => journal.set(key, value),
    };
    orders.setIfAbsent = (key, value) => !journal.has(key) && Boolean(journal.set(key, value));
    return {
      ...context,
      evolink: context.client({ journal: orders }),
      text: () => [...journal.values()].join(),
    };
  }

  test("is blanked with it, and its id buys no more", async () => {
    const { evolink, text, client, sandbox } = await moved();
    const request = order("a", { input: { prompt: "secret" } });
    await evolink.tasks.submit(request);
    await createJobs(evolink).deleteAll({ metadata: { user: "secret" } });
    expect(text()).not.toContain("secret");
    sandbox.advance(48 * HOUR);
    expect((await failure(client().tasks.submit(request))).code).toBe("journal_damaged");
    expect((await failure(evolink.tasks.submit(request))).code).toBe("id_retired");
  });

  test("in the entries of 0.3 loses its prompt to a prune, and its metadata to a delete", async () => {
    const { evolink, query } = await storedBy03(72);
    const attempt = () =>
      JSON.parse(
        query("SELECT value FROM evolink_entries WHERE name LIKE '%/completed/attempt/0'")[0].value,
      );
    const before = attempt();
    expect([before.body, before.metadata]).toEqual([
      expect.stringContaining("completed"),
      expect.any(Object),
    ]);
    await evolink.orders.prune({ before: "1d" });
    expect(attempt()).toEqual({ ...before, body: "" });
    await createJobs(evolink).deleteAll({ metadata: before.metadata });
    expect(attempt()).toEqual({ ...before, body: "", metadata: undefined });
  });
});

describe("stored files", () => {
  test("are deleted under their own keys, though their worker died before it could record them", async () => {
    const { store, files } = privateStore();
    let isDead = false;
    const journal = wrapJournal((_name, run) => (isDead ? down() : run()));
    const put = async (file) => {
      await store.put(file);
      isDead = true;
    };
    const { jobs, client, sandbox } = jobsSetup(STILL, { journal, store });
    const request = {
      model: "kling-v3-text-to-video",
      input: { prompt: "a" },
      client_request_id: "a",
      metadata,
    };
    await client({ store: { ...store, put } }).tasks.run(request);
    isDead = false;
    expect([files.size, await jobs.deleteAll({ metadata })]).toEqual([1, { deleted: 0, open: 1 }]);
    sandbox.advance(3 * HOUR);
    expect([await jobs.deleteAll({ metadata }), files.size]).toEqual([{ deleted: 0, open: 0 }, 0]);
  });

  test("that a function stored are deleted once the store can, by the extension in their links", async () => {
    const stored = ({ key }) => `https://bucket.invalid/v1.2/${key.replace("png", "webp")}?v=1.5`;
    const { jobs, worker, sandbox } = jobsSetup(STILL, { store: stored });
    await jobs.start(JOB).then(() => jobs.wait(JOB.id));
    const deleted = [];
    await worker({ store: { put: stored, delete: (key) => deleted.push(key) } }).delete(JOB.id);
    expect(deleted).toEqual([`${sandbox.ledger[0].task_id}-1.webp`]);
  });

  test("that were never recorded are looked for as .bin, if their links have no extension", async () => {
    const { worker, sandbox } = jobsSetup(STILL);
    const results = ["https://sandbox.invalid/results/plain"];
    const bare = (row) => (row.status === "completed" ? { ...row, results } : row);
    const jobs = worker({ fetch: withTasks(sandbox, ["task", "tasks"], bare) });
    await jobs.start(JOB).then(() => jobs.wait(JOB.id));
    const deleted = [];
    const store = { ...privateStore().store, delete: (key) => deleted.push(key) };
    await worker({ store }).delete(JOB.id);
    expect(deleted).toEqual([`${sandbox.ledger[0].task_id}-1.bin`]);
  });

  test("of some steps keep a film whole, and its files shown, if the store cannot delete", async () => {
    const { store, keys } = bucket();
    const { run, jobs, worker } = setup(STILL, {
      store: (file) => (keys.length === 0 ? store(file) : down()),
    });
    await worker({ store: undefined }).start({
      id: "a",
      steps: { hero: FILM.hero, poster: FILM.poster },
    });
    await run("a", { hero: FILM.hero, poster: FILM.poster });
    expect((await failure(jobs.delete("a"))).message).toMatch(/store.*delete/);
    expect((await jobs.estimate({ steps: { hero: FILM.hero }, reuse: "a" })).total.uc).toBe("0");
  });

  test("that are on their way keep a job from being deleted", async () => {
    const { store, files } = privateStore();
    const { jobs, client, worker } = jobsSetup({ taskSeconds: 0 });
    await jobs.start(JOB);
    const { task_id } = await jobs.wait(JOB.id);
    let allow = null;
    const put = (file) => new Promise((resolve) => (allow = resolve)).then(() => store.put(file));
    const reading = client({
      store: { ...store, put },
      clock: { now: Date.now, sleep: never },
    }).tasks.get(task_id);
    await vi.waitUntil(() => allow);
    expect((await failure(worker({ store }).delete(JOB.id))).code).toBe("job_open");
    allow();
    await reading;
    expect([files.size, await worker({ store }).delete(JOB.id), files.size]).toEqual([1, true, 0]);
  });

  test.each([
    ["hours later", 3 * HOUR, false],
    ["once a rival had stored them", 60_000, true],
  ])(
    "that a stalled worker puts are removed, if their order was deleted %s",
    async (_when, ms, hasRival) => {
      const { store, files } = privateStore();
      const { jobs, client, sandbox, clock } = jobsSetup(STILL, { store });
      const [storing, allowed] = [gate(), gate()];
      const put = (file) => (storing.resolve() ?? allowed.promise).then(() => store.put(file));
      const { task_id } = await client().tasks.submit(order("a", { metadata }));
      const reading = client({
        store: { ...store, put },
        clock: { now: clock.now, sleep: never },
      }).tasks.get(task_id);
      await storing.promise;
      sandbox.advance(ms);
      if (hasRival) await jobs.sync();
      expect([files.size, (await jobs.deleteAll({ metadata })).open]).toEqual([
        Number(hasRival),
        0,
      ]);
      allowed.resolve();
      await reading;
      expect(files.size).toBe(0);
    },
  );

  test("of a task that completed after its job was given up go with the job", async () => {
    const { store, files } = privateStore();
    const { jobs, syncEvery } = jobsSetup(
      { ...STILL, taskSeconds: 30 * 3600, quirks: { resultHours: 100 } },
      { store },
    );
    await jobs.start(JOB);
    await syncEvery(26 * HOUR);
    await jobs.cancel(JOB.id);
    await syncEvery(5 * HOUR);
    expect([files.size, await jobs.delete(JOB.id), files.size]).toEqual([1, true, 0]);
  });

  test("are not made for a job whose delete has begun", async () => {
    const { store, files } = privateStore();
    const { jobs, client, worker } = jobsSetup(STILL);
    await jobs.start(JOB).then(() => jobs.wait(JOB.id));
    await failure(worker({ store: { ...store, delete: down } }).delete(JOB.id));
    await client({ store }).orders.sync();
    expect(files.size).toBe(0);
  });
});

describe("a put that was given up", () => {
  const steps = { hero: FILM.hero };

  /** The last step's put is aborted while it stalls, and another worker stores the result. `land` lets that put go on. */
  async function overtaken({ returns, film = steps }) {
    const { store, files } = privateStore();
    const context = setup(STILL, { store });
    const [allowed, landed, stop] = [gate(), gate(), new AbortController()];
    const put = async (file) => {
      if (files.size < Object.keys(film).length - 1) return store.put(file);
      const bytes = await new Response(file.body).arrayBuffer();
      stop.abort();
      await allowed.promise;
      await store.put({ ...file, body: new Response(bytes).body });
      landed.resolve();
      if (!returns) await never();
    };
    const first = context.worker({ store: { ...store, put } });
    await first.start({ id: "a", steps: film });
    await failure(first.wait("a", { signal: stop.signal }));
    await context.jobs.wait("a");
    expect(files.size).toBe(Object.keys(film).length);
    const land = async () => {
      allowed.resolve();
      await landed.promise;
      await setImmediate();
    };
    return { ...context, store, files, land };
  }

  test("is removed by its worker if it lands after the delete", async () => {
    const film = { ...steps, clip: clip("it sails", "hero") };
    const { jobs, store, files, land } = await overtaken({ returns: true, film });
    await jobs.delete("a");
    const put = vi.spyOn(store, "put");
    await land();
    expect([put.mock.calls.length, files.size]).toEqual([1, 0]);
  });

  test.each([0, 30, 160])(
    "is removed by sync if it lands %i hours after the delete, and its worker is gone",
    async (hours) => {
      const { jobs, files, land, sandbox } = await overtaken({ returns: false });
      await jobs.delete("a");
      sandbox.advance(hours * HOUR);
      await jobs.sync();
      await land();
      expect(files.size).toBe(1);
      sandbox.advance(hours * HOUR + 60_000);
      await jobs.sync();
      expect(files.size).toBe(0);
    },
  );

  test("is swept less and less often, and for a week", async () => {
    const { jobs, store, sandbox } = await overtaken({ returns: false });
    await jobs.delete("a");
    const deleted = vi.spyOn(store, "delete");
    for (let hours = 0; hours < 600; hours++) {
      sandbox.advance(HOUR);
      await jobs.sync();
    }
    expect(deleted).toHaveBeenCalledTimes(9);
  });

  test("is swept by the next sync if the store fails", async () => {
    const { jobs, worker, store, files, land } = await overtaken({ returns: false });
    await jobs.delete("a").then(land);
    const { warnings } = await worker({ store: { ...store, delete: down } }).sync();
    expect(warnings).toEqual([expect.stringContaining("may still have a file")]);
    await jobs.sync();
    expect(files.size).toBe(0);
  });

  test("is left for another worker by one whose store cannot delete", async () => {
    const { jobs, worker, store, files, land } = await overtaken({ returns: false });
    await jobs.delete("a").then(land);
    const { warnings } = await worker({ store: { ...store, delete: undefined } }).sync();
    expect([warnings, files.size]).toEqual([[], 1]);
  });

  test("leaves a file that another job uses", async () => {
    const { jobs, run, files, land } = await overtaken({ returns: true });
    await run("b", steps, { reuse: "a" });
    await jobs.delete("a").then(land);
    await jobs.sync();
    expect(files.size).toBe(1);
  });

  test("is removed if it lands after the last job that used the file has gone", async () => {
    const { jobs, run, files, land } = await overtaken({ returns: true });
    await run("b", steps, { reuse: "a" });
    for (const id of "ab") await jobs.delete(id);
    await land();
    expect(files.size).toBe(0);
  });
});

test("jobs that failed, were skipped or were pruned are deleted, and so are refused orders", async () => {
  const journal = memoryJournal();
  const { run, jobs, evolink, sandbox } = setup({ ...STILL, ...failing("secret") }, { journal });
  await run(
    "failed",
    { hero: edit("secret", new Blob([png()])), clip: clip("secret clip", "hero") },
    { metadata },
  );
  await run("pruned", { hero: FILM.hero }, { metadata });
  sandbox.advance(48 * HOUR);
  await evolink.orders.prune({ before: "1d" });
  sandbox.inject("submit", { status: 400, code: "secret_refusal" }, "key_expired");
  await run("refused", { hero: FILM.hero }, { metadata });
  await failure(evolink.tasks.submit(order("plain", { metadata })));
  expect(await jobs.deleteAll({ metadata })).toEqual({ deleted: 3, open: 0 });
  expect(await textOf(journal)).not.toMatch(/secret|user/);
  expect([
    await evolink.orders.prune({ before: 0 }),
    (await evolink.orders.sync()).checked,
  ]).toEqual([{ pruned: 0 }, 0]);
});

test.each(["get", "wait", "cancel", "start", "fromCallback"])(
  "a job that is ended and deleted while a slow %s reads its task stays deleted",
  async (method) => {
    const journal = memoryJournal();
    const { jobs, worker, sandbox, clock } = jobsSetup({ ...STILL, taskSeconds: 10 }, { journal });
    const { task_id } = await jobs.start({ ...JOB, metadata });
    sandbox.advance(60_000);
    const [reading, allowed] = [gate(), gate()];
    const fetch = async (...args) => {
      const answer = await sandbox.fetch(...args);
      reading.resolve();
      return allowed.promise.then(() => answer);
    };
    const slow = worker({ fetch, clock: { now: clock.now, sleep() {}, setTimer: () => () => {} } });
    const given = { start: JOB, fromCallback: { id: task_id } }[method] ?? JOB.id;
    const late = slow[method](given).then(
      ({ id }) => id,
      ({ code }) => code,
    );
    await reading.promise;
    await jobs.wait(JOB.id);
    await jobs.delete(JOB.id);
    const before = await textOf(journal);
    allowed.resolve();
    expect(await late).toBe(method === "wait" ? "invalid_input" : JOB.id);
    expect(await textOf(journal)).toBe(before);
  },
);
