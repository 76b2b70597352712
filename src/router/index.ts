/**
 * One input for every image and video model, the price of each choice, and fallback that never pays twice.
 *
 * @module evolink-sdk/router
 */

export type { RoutedAttempt } from "../core/errors.js";
export { createRouter, type Router } from "./create-router.js";
export type { RoutedSubmission, RoutedTask } from "./fallback.js";
export type {
  CommonInput,
  ImageInput,
  JobSettings,
  ModelChoice,
  RouterJob,
  VideoInput,
} from "./job.js";
export type { Plan, PlannedModel } from "./plan.js";
export type { Adjustment } from "./translate.js";
