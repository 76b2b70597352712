import { memoryJournal } from "evolink-sdk";
import { createJobs } from "evolink-sdk/jobs";
import { IMAGE, virtualSetup } from "./setup.js";

export const [A, B] = ["z-image-turbo", "krea-2-turbo"];
export const JOB = { id: "order-42", ...IMAGE };
export const ROUTED = { id: "order-42", type: "image", input: IMAGE.input, models: [A, B] };

/** Jobs on a sandbox. `ended` has each job that `onEnd` was given, and `worker` makes another process. */
export function jobsSetup(settings, clientOptions, hooks) {
  const context = virtualSetup(settings, { journal: memoryJournal(), ...clientOptions });
  const ended = [];
  const worker = (options, own = { onEnd: (job) => ended.push(job), ...hooks }) =>
    createJobs(context.client(options), own);
  const jobs = worker();
  /** Runs `sync` so many times, with so many milliseconds before each. */
  const syncEvery = async (ms, runs = 1) => {
    for (let run = 0; run < runs; run++) {
      context.sandbox.advance(ms);
      await jobs.sync();
    }
    return (await jobs.list()).jobs[0];
  };
  return { ...context, jobs, worker, ended, syncEvery };
}
