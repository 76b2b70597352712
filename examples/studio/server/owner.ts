// What the owner's page asks for.
import { type EvoLink, isEvoLinkError, type Task, type Total } from "evolink-sdk";
import type { Job, Jobs } from "evolink-sdk/jobs";
import { Hono } from "hono";
import { z } from "zod";
import { type KeptAlert, latest } from "./alerts.js";

/** A job that needs review, and the tasks that may be its own. Of one that cannot be read, only the id is known. */
export interface Review {
  job: Job;
  candidates: (Pick<Task, "id"> & Partial<Task>)[];
}

export interface Overview {
  spend: Record<"user" | "model" | "day", Total[]>;
  alerts: KeptAlert[];
  reviews: Review[];
}

const DAYS = 30;
const verdictSchema = z.object({ job: z.string(), order: z.string(), task: z.string().optional() });

/** `reader` has no store, so it keeps no copy of a task that may be nobody's. */
export function ownerRoutes(evolink: EvoLink, jobs: Jobs, reader: EvoLink): Hono {
  const spendBy = (name: "metadata.user" | "model" | "day") =>
    evolink.orders.totals({ since: new Date(Date.now() - DAYS * 86_400_000), by: [name] });
  const readTask = (id: string) => reader.tasks.get(id, { timeoutMs: 5000 }).catch(() => ({ id }));
  const toReview = async (job: Job): Promise<Review> => ({
    job,
    candidates: await Promise.all((job.error?.candidates ?? []).map(readTask)),
  });

  return new Hono()
    .get("/overview", async (context) => {
      const [user, model, day] = await Promise.all([
        spendBy("metadata.user"),
        spendBy("model"),
        spendBy("day"),
      ]);
      const inReview = await jobs.list({ state: "needs_review" });
      const reviews = await Promise.all(inReview.jobs.map(toReview));
      const overview: Overview = { spend: { user, model, day }, alerts: await latest(), reviews };
      return context.json(overview);
    })
    .get("/find", async (context) => context.json(await jobs.find(context.req.query("id") ?? "")))
    .post("/review", async (context) => {
      const { job, order, task } = verdictSchema.parse(await context.req.json());
      if (task) await evolink.tasks.resolve(order, { task_id: task });
      return context.json(await (task ? jobs.get(job) : jobs.cancel(job)));
    })
    .onError((error, context) =>
      context.json({ message: error.message }, isEvoLinkError(error) ? 400 : 500),
    );
}
