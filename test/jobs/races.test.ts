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

/** Interrupts the worker at each of its steps in turn. The job must then end in one of `endings`, and keep every promise. */
function race(start, method, interrupt, endings) {
  return atEachStep(async (meet) => {
    const { faults = [], isAbandoned, outcome, waitMs = MINUTE, hookFailures = 0 } = STARTS[start];
    let starts = -hookFailures;
    const onStart = () => (starts++ < 0 ? down() : undefined);
    const journal = memoryJournal();
    const context = jobsSetup({ ...STILL, outcome }, { journal }, { onStart });
    const { jobs, worker, sandbox, ended, syncEvery, clock } = context;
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
    const seen = await interrupted[method](JOB.id).catch((error) => error);
    const job = await syncEvery(MINUTE, 3);

    if (seen.state === "queued") expect(seen.task_id).toBeNull();
    if (seen.ended_at) expect(job.state).toBe(seen.state);
    expect(job.state).toMatch(endings);
    const charged = sandbox.ledger.filter(({ state }) => state !== "refunded");
    if (job.state === "completed") expect(charged).toMatchObject([{ task_id: job.task_id }]);
    else expect(charged.length).toBeLessThanOrEqual(job.ended_at ? 0 : 1);
    if (charged.length > 0) expect(starts).toBeGreaterThan(0);
    expect(new Set(ended.map(({ state }) => state))).toEqual(new Set(job.ended_at && [job.state]));
  });
}

test.each([
  ["queued", "get", "takes one turn", /completed/],
  ["queued and about to be refused again", "get", "takes one turn", /completed/],
  ["queued and about to be refused again", "get", "loses an answer", /completed/],
  ["that a person has abandoned", "get", "takes one turn", /completed/],
  ["queued", "get", "loses an answer", /completed/],
  ["queued", "get", "leaves it for review", /completed|needs_review/],
  ["queued", "get", "cancels", /completed|cancelled/],
  ["queued", "cancel", "loses an answer", /completed|cancelled/],
  ["queued for an hour", "get", "cancels", /completed|cancelled|failed/],
  [
    "queued for an hour",
    "get",
    "has not seen the hour pass, and loses an answer",
    /completed|failed/,
  ],
  ["waiting for onStart", "get", "takes it to its end", /completed/],
  ["waiting for onStart", "get", "cancels", /completed|cancelled/],
  ["in doubt", "get", "loses an answer", /completed/],
  ["in doubt for a day", "get", "has it resolved", /completed|needs_review/],
  ["with a failed task", "get", "takes one turn", /completed/],
  ["with a failed task", "get", "takes it to its end", /completed/],
  ["with a completed task", "get", "takes one turn", /completed/],
])("a job %s, during %s, meets a rival that %s", (start, method, rival, endings) =>
  race(start, method, (run, context) => RIVALS[rival](context).then(run), endings),
);

test.each([
  ["queued", "get", /completed/],
  ["queued", "cancel", /completed|cancelled/],
  ["with a completed task", "get", /completed/],
])("a job %s, during %s, meets a journal that fails once", async (start, method, endings) => {
  await race(start, method, down, endings);
  await race(start, method, (run) => run().then(down), endings);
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
