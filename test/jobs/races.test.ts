// A worker is interrupted at each of its calls to the journal: by a rival, or by the journal's failure.
import { memoryJournal } from "evolink-sdk";
import { expect, test } from "vitest";
import { A, JOB, jobsSetup, ROUTED } from "../support/jobs.js";
import { atEachStep, bucket, down } from "../support/journals.js";
import { HOUR, STILL } from "../support/setup.js";

const MINUTE = 60_000;

/** Where the job stands when the worker comes. */
const STARTS = {
  queued: { faults: ["rate_limit"] },
  "queued and about to be refused again": { faults: ["rate_limit", "rate_limit"] },
  "that a person has abandoned": { faults: ["drop_before"], isAbandoned: true },
  "queued for an hour": { faults: ["rate_limit"], waitMs: HOUR },
  "waiting for onStart": { hookFailures: 1 },
  "in doubt": { faults: ["drop_before"] },
  "in doubt for a day": { faults: ["drop_before"], waitMs: 24 * HOUR },
  "with a failed task": { outcome: ({ model }) => (model === A ? "failed" : undefined) },
  "with a completed task": {},
};

const RIVALS = {
  cancels: ({ jobs }) => jobs.cancel(JOB.id),
  "takes it to its end": async ({ jobs, sandbox }) => {
    sandbox.advance(MINUTE);
    for (const _turn of [1, 2, 3]) await jobs.get(JOB.id);
  },
  "takes one turn": ({ jobs, sandbox }) => {
    sandbox.advance(MINUTE);
    return jobs.get(JOB.id);
  },
  "loses an answer": ({ jobs, sandbox }) => {
    sandbox.advance(MINUTE);
    sandbox.inject("submit", "drop_after");
    return jobs.get(JOB.id);
  },
  "has not seen the hour pass, and loses an answer": ({ worker, sandbox, clock }) => {
    sandbox.inject("submit", "drop_after");
    return worker({ clock: { ...clock, now: () => clock.now() - HOUR / 2 } }).get(JOB.id);
  },
  "leaves it for review": ({ sandbox, syncEvery }) => {
    sandbox.inject("submit", "stored_server_error");
    return syncEvery(MINUTE, 2);
  },
  "has it resolved": async ({ jobs, evolink }) => {
    const [{ client_request_id }] = (await evolink.orders.list()).orders;
    const { task_id } = await evolink.tasks.submit({ model: A, input: JOB.input });
    await evolink.tasks.resolve(client_request_id, { task_id });
    await jobs.sync();
  },
};

const describeJob = ({ state, model, task_id, error }) =>
  [state, model !== A && "on the second model", task_id && "with its task", error?.code]
    .filter(Boolean)
    .join(" ");

/** What the worker saw, and how the job then ended, for each step at which it can be interrupted. */
function race(start, method, interrupt) {
  return atEachStep(async (meet) => {
    const { faults = [], isAbandoned, outcome, waitMs = MINUTE, hookFailures = 0 } = STARTS[start];
    let starts = -hookFailures;
    const onStart = () => (starts++ < 0 ? down() : undefined);
    const journal = memoryJournal();
    const context = jobsSetup({ ...STILL, outcome }, { journal }, { onStart });
    const { jobs, worker, sandbox, sent, ended, syncEvery, clock } = context;
    sandbox.inject("submit", ...faults);
    await jobs.start(ROUTED);
    if (isAbandoned) {
      const { error } = await syncEvery(24 * HOUR);
      await context.evolink.tasks.resolve(error.client_request_id, { abandon: true });
    }
    sandbox.advance(waitMs);
    // Its time limits run on the real clock, so the minutes that a rival takes do not end them.
    const interrupted = worker({
      journal: meet(journal, (run) => interrupt(run, context)),
      clock: { now: clock.now, sleep: clock.sleep },
    });
    const seen = await interrupted[method](JOB.id).then(describeJob, ({ code }) => code);
    const posts = sent("submit").length;
    const job = await syncEvery(MINUTE, 2);

    expect(seen).not.toMatch(/^queued.*with its task/);
    const charged = sandbox.ledger.filter(({ state }) => state !== "refunded").length;
    expect(charged).toBe(/cancelled|failed/.test(job.state) ? 0 : Number(charged > 0));
    expect(ended.map(describeJob)).toEqual(ended.map(() => describeJob(job)));
    return `${seen}, after ${posts} POSTs; then ${describeJob(job)}, after ${starts} onStart and ${ended.length} onEnd`;
  });
}

test.each([
  ["queued", "get", "takes one turn"],
  ["queued and about to be refused again", "get", "takes one turn"],
  ["queued and about to be refused again", "get", "loses an answer"],
  ["that a person has abandoned", "get", "takes one turn"],
  ["queued", "get", "loses an answer"],
  ["queued", "get", "leaves it for review"],
  ["queued", "get", "cancels"],
  ["queued", "cancel", "loses an answer"],
  ["queued for an hour", "get", "cancels"],
  ["queued for an hour", "get", "has not seen the hour pass, and loses an answer"],
  ["waiting for onStart", "get", "takes it to its end"],
  ["waiting for onStart", "get", "cancels"],
  ["in doubt", "get", "loses an answer"],
  ["in doubt for a day", "get", "has it resolved"],
  ["with a failed task", "get", "takes one turn"],
  ["with a failed task", "get", "takes it to its end"],
  ["with a completed task", "get", "takes one turn"],
])("a job %s, during %s, meets a rival that %s", async (start, method, rival) => {
  const interrupt = (run, context) => RIVALS[rival](context).then(run);
  expect(await race(start, method, interrupt)).toMatchSnapshot();
});

test.each([
  ["queued", "get"],
  ["queued", "cancel"],
  ["with a completed task", "get"],
])("a job %s, during %s, meets a journal that fails once", async (start, method) => {
  expect(await race(start, method, down)).toMatchSnapshot("before it acts");
  expect(await race(start, method, (run) => run().then(down))).toMatchSnapshot("after it acts");
});

test("a worker that brings a late bill does not undo the storing that a rival has done meanwhile", async () => {
  const outcomes = await atEachStep(async (meet) => {
    const journal = memoryJournal();
    const { jobs, worker, sandbox, evolink } = jobsSetup(
      { billDelaySeconds: 10 },
      { journal, store: down },
    );
    const { task_id } = await jobs.start(JOB);
    await jobs.get(JOB.id);
    sandbox.advance(MINUTE);
    await evolink.tasks.get(task_id);
    const storing = worker({ store: bucket().store });
    let stored = null;
    const rival = () => (stored ??= storing.sync());
    await worker({ journal: meet(journal, (run) => rival().then(run)) }).get(JOB.id);
    // In the last run the rival comes afterwards.
    await rival();
    const [{ cost, results }] = (await jobs.list()).jobs;
    return `${cost.uc} ${new URL(results[0].stored_url ?? results[0].url).host}`;
  });
  expect(outcomes).toEqual(["2600 bucket.invalid"]);
});
