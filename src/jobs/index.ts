/**
 * Jobs of one request or of many steps, which finish themselves even if their caller has gone.
 *
 * @module evolink-sdk/jobs
 */
export { createJobs, type JobListParams, type JobPage, type Jobs } from "./create-jobs.js";
export type { DeleteReport } from "./delete.js";
export { JobRefusal, type JobsOptions } from "./hooks.js";
export type { Job, JobState, JobStep } from "./job.js";
export type { JobEstimate } from "./price.js";
export type {
  JobTerms,
  ModelJobRequest,
  ModelStep,
  RoutedJobRequest,
  RoutedStep,
  StepInput,
  Steps,
  StepsJobRequest,
  StepsPlan,
} from "./request.js";
export { type ResultOf, resultOf } from "./result-of.js";
export type { JobsSyncReport } from "./sync.js";
