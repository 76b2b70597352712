// Everything that jobs tell a caller or an owner, word for word. Read a changed snapshot as a user would.
import { resultOf } from "evolink-sdk/jobs";
import { expect, test } from "vitest";
import { A, JOB } from "../support/jobs.js";
import { bucket, down, privateStore, wrapJournal } from "../support/journals.js";
import { HOUR, STILL, steady } from "../support/setup.js";
import { clip, EDITED, edit, FILM, picture, probeOf, restyle, setup } from "../support/steps.js";

const MINUTE = 60_000;
const NEW = { model: "brand-new", input: { prompt: "a" } };
const PARTIAL = "gemini-3-pro-image-preview";
const TWO = { hero: FILM.hero, still: FILM.still };

const starting =
  (steps, more) =>
  ({ jobs }) =>
    jobs.start({ id: "a", steps, ...more });
/** The error of a job that `before` has prepared, some hours after its start. */
const after = (hours, before) => async (context) => {
  before?.(context.sandbox);
  await context.jobs.start(JOB);
  await context.syncEvery(MINUTE);
  return (await context.syncEvery((hours * HOUR) / 2, 2)).error;
};
const queued = async ({ jobs, sandbox }) => {
  sandbox.inject("submit", "rate_limit");
  await jobs.start(JOB);
  sandbox.advance(HOUR / 2);
};

/** Each rejects with an error, or gives one. */
const ERRORS = {
  "no steps": starting({}),
  "a step that is no request": starting({ one: 5 }),
  "an unknown step": starting({ hero: FILM.hero, still: edit("still", "heor") }),
  "a circle": starting({ lead: edit("a", "b"), b: edit("b", "c"), c: edit("c", "b") }),
  "a parent of no known type": starting({ hero: NEW, still: FILM.still }),
  "a result of the wrong kind": starting({ ...FILM, again: clip("again", "clip") }),
  "a result where none fits": starting({ hero: FILM.hero, one: picture(resultOf("hero")) }),
  "a link that stands for a result": starting({
    one: edit("a", new URL("https://example.com/a.png"), ["https://step-result.invalid/0/0.png"]),
  }),
  "a step with no price": starting({ one: { ...NEW, type: "image" } }),
  "a step on a misspelt model": starting({ one: { ...FILM.hero, model: "z-imag-turbo" } }),
  "a single request with a bad input": ({ jobs }) => jobs.start({ ...JOB, input: { prompt: 5 } }),
  "a single request with no price": ({ jobs }) => jobs.start({ id: "a", ...NEW, type: "image" }),
  "a cap below all steps": starting(FILM, { max_cost_usd: 0.6 }),
  "a clip of no length": starting({ edited: EDITED, again: restyle("edited") }),
  "max_seconds with no probe": starting({
    edited: EDITED,
    again: restyle("edited", { max_seconds: 9 }),
  }),
  "a redo of no step": starting(FILM, { redo: ["hero", "postr"] }),
  "a reuse of no job": starting(FILM, { reuse: "none" }),
  "a reuse of an open job": async (context) => {
    await context.jobs.start(JOB);
    return starting(FILM, { reuse: JOB.id })(context);
  },
  "an id of another job": async ({ jobs }) => {
    await jobs.start(JOB);
    return jobs.start({ ...JOB, input: { prompt: "another" } });
  },
  "an id of another account's job": async ({ jobs, worker, sandbox }) => {
    sandbox.settings.accountOf = (key) => key;
    await jobs.start(JOB);
    return worker({ apiKey: "sk-other" }).start(JOB);
  },
  "an id of a deleted job": async ({ jobs }) => {
    await jobs.start(JOB);
    await jobs.wait(JOB.id);
    await jobs.delete(JOB.id);
    return jobs.start(JOB);
  },
  "a budget whose room is always taken first": ({ worker }) => {
    const journal = wrapJournal((name, run) => (name === "put" ? "over_budget" : run()));
    return worker({ journal }).start(JOB);
  },
  "a delete of an open job": ({ jobs }) => jobs.start(JOB).then(() => jobs.delete(JOB.id)),
  "a delete before onEnd has returned": async ({ jobs, worker }) => {
    await jobs.start(JOB);
    await worker({}, {}).wait(JOB.id);
    return jobs.delete(JOB.id);
  },
  "a delete of everything": ({ jobs }) => jobs.deleteAll({ metadata: {} }),
  "a wait for no job": ({ jobs }) => jobs.wait("none"),
  "a wait for no id": ({ jobs }) => jobs.wait(""),
  "a search for no id": ({ jobs }) => jobs.find(""),
  "a price that has risen": async (context) => {
    await queued(context);
    context.sandbox.settings.priceFactor = 2;
    return (await context.syncEvery(0)).error;
  },
  "a price that is no longer whole": async (context) => {
    await queued(context);
    const fetch = async (request, init) => {
      const answer = await context.sandbox.fetch(request.url.replace(A, PARTIAL), init);
      return new Response((await answer.text()).replaceAll(PARTIAL, A), answer);
    };
    return (await context.worker({ fetch }).get(JOB.id)).error;
  },
  "an hour in the queue": after(2, ({ settings }) => (settings.balanceCredits = 0)),
  "a task that runs for a day": after(26, ({ settings }) => (settings.taskSeconds = 1e6)),
  "a task with no result": after(1, ({ settings }) => (settings.outcome = () => "no_output")),
  "a task that is gone": after(26, ({ settings, quirks }) => {
    settings.taskSeconds = 1e6;
    quirks.taskRetentionHours = 1;
  }),
  "a result that a step does not make": async ({ run }) =>
    (await run("a", { hero: FILM.hero, still: edit("a", resultOf("hero", { index: 1 })) })).error,
  "a result that has expired": async ({ jobs, syncEvery }) => {
    await jobs.start({ id: "a", steps: TWO });
    return (await syncEvery(25 * HOUR)).error;
  },
  "a reuse of a job that is deleted meanwhile": async ({ run, jobs, worker, syncEvery }) => {
    await run("first", { hero: FILM.hero });
    await worker({}, { onStart: down }).start({ id: "a", steps: TWO, reuse: "first" });
    await jobs.delete("first");
    await syncEvery(MINUTE);
    return (await worker({}, { onStart() {} }).wait("a")).error;
  },
};

test.each(Object.keys(ERRORS))("%s", async (name) => {
  const error = await ERRORS[name](setup(STILL)).catch((thrown) => thrown);
  const { code, charge, retryable, step, message, next_step } = error;
  expect(
    steady(`${JSON.stringify({ code, charge, retryable, step })}\n${message}\n${next_step}`),
  ).toMatchSnapshot();
});

/** Each prepares a job, and gives the worker that then syncs. */
const TROUBLE = {
  "a request in doubt": async ({ jobs, sandbox }) => {
    sandbox.inject("submit", "stored_server_error");
    return (await jobs.start(JOB)) && jobs;
  },
  "an onEnd that fails": async ({ jobs, worker }) =>
    (await jobs.start(JOB)) && worker({}, { onEnd: down }),
  "an empty balance": async ({ jobs, sandbox }) => {
    sandbox.settings.balanceCredits = 0;
    return (await jobs.start(JOB)) && jobs;
  },
  "a store that fails": async ({ worker }) => {
    const jobs = worker({ store: down });
    return (await jobs.start(JOB)) && jobs;
  },
  "a link that is dead": async ({ worker, sandbox }) => {
    const jobs = worker({ store: bucket().store });
    await jobs.start(JOB);
    sandbox.advance(25 * HOUR);
    return jobs;
  },
  "a parent's result that the store does not give": async ({ worker, sandbox }) => {
    const jobs = worker({ store: { ...privateStore().store, get: down } });
    await jobs.start({ id: "first", steps: { hero: FILM.hero } });
    await jobs.wait("first");
    sandbox.advance(25 * HOUR);
    await jobs.start({ id: "a", steps: TWO, reuse: "first" });
    return jobs;
  },
  "a clip that no probe can measure": async ({ worker, jobs }) => {
    const steps = { edited: EDITED, again: restyle("edited", { max_seconds: 9 }) };
    return (await worker({ probe: probeOf(5) }).start({ id: "a", steps })) && jobs;
  },
  "a clip that the probe cannot read": async ({ worker }) => {
    const steps = { edited: EDITED, again: restyle("edited", { max_seconds: 9 }) };
    await worker({ probe: probeOf(5) }).start({ id: "a", steps });
    return worker({ probe: down });
  },
};

test.each(Object.keys(TROUBLE))("what sync says of %s, over two hours", async (name) => {
  const context = setup(STILL);
  const jobs = await TROUBLE[name](context);
  const said = [];
  for (const ms of [MINUTE, 2 * MINUTE, 2 * HOUR]) {
    context.sandbox.advance(ms);
    const { warnings } = await jobs.sync();
    const alerts = context.alerts.splice(0).map(({ code, message }) => `${code}: ${message}`);
    const [{ state, error }] = (await jobs.list()).jobs;
    said.push([`${state} ${error?.message ?? ""}`.trim(), ...warnings, ...alerts].map(steady));
  }
  expect(said).toMatchSnapshot();
});
