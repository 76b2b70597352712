import type { CatalogCall } from "../catalog/context.js";
import type { MediaType } from "../catalog/reference.js";
import { type Model, suggestModel } from "../catalog/resolve-model.js";
import { validateInput } from "../catalog/validate.js";
import { invalid } from "../core/errors.js";
import { checkFiles } from "./check-files.js";
import type { Job } from "./engine/job.js";
import {
  checkOrder,
  createOrder,
  inputPath,
  type Order,
  type OrderRequest,
} from "./engine/order.js";

export interface ModelRequest extends OrderRequest {
  model: string;
  type?: MediaType;
}

/** Checks every input against what is known of the model, without I/O. */
export function checkRequest(call: CatalogCall, model: Model, request: ModelRequest): Order {
  if (request.type && model.type && request.type !== model.type) {
    throw invalid(
      "type",
      `${model.id} makes ${model.type}, not ${request.type}.`,
      "wrong_model_type",
    );
  }
  const order = createOrder({ ...model, type: model.type ?? request.type }, request);
  for (const [index, job] of order.jobs.entries())
    dropEnvelope(job, inputPath(order.isBatch, index), [request.model, model.id]);
  if (!call.validate) return order;
  const { reference } = model;
  checkOrder(order, (job) =>
    reference ? [...validateInput(reference, job.input), ...checkFiles(job)] : [],
  );
  if (!reference) {
    const suggestion = !model.type && suggestModel(call, model.id);
    order.warnings.push(
      `${model.id} has no reference, so its input was not checked.${suggestion ? ` Did you mean "${suggestion}"?` : ""}`,
    );
  }
  return order;
}

/** These two share the body with the input, and must not get past the price or the URL check by way of it. */
function dropEnvelope(job: Job, path: string, names: string[]): void {
  if (job.input.callback_url !== undefined)
    throw invalid(`${path}.callback_url`, "Pass callback_url beside the input, not in it.");
  if (job.input.model === undefined) return;
  const { model, ...input } = job.input;
  if (!names.some((name) => name.toLowerCase() === String(model).toLowerCase()))
    throw invalid(`${path}.model`, "Differs from the request's model.");
  job.input = input;
}
