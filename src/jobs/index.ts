/**
 * Jobs that finish themselves, even if their caller has gone.
 *
 * @module evolink-sdk/jobs
 */
export { createJobs, type JobListParams, type JobPage, type Jobs } from "./create-jobs.js";
export { JobRefusal, type JobsOptions } from "./hooks.js";
export type { Job, JobState } from "./job.js";
export type { JobTerms, ModelJobRequest, RoutedJobRequest } from "./request.js";
export type { JobsSyncReport } from "./sync.js";
