import { useEffect, useState } from "react";
import { api, type Job } from "./api.js";

/** A job as it now stands. It is followed until it ends, or until the component goes. */
export function useJob(first: Job): Job {
  const [job, setJob] = useState(first);
  useEffect(() => {
    if (first.state !== "queued" && first.state !== "running") return;
    const controller = new AbortController();
    const follow = async () => {
      for await (const next of api.watch(first.id, { signal: controller.signal })) setJob(next);
    };
    follow().catch(console.error);
    return () => controller.abort();
  }, [first.id, first.state]);
  return job;
}
