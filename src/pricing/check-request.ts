import type { CatalogCall } from "../catalog/context.js";
import type { MediaType } from "../catalog/reference.js";
import { type Model, suggestModel } from "../catalog/resolve-model.js";
import { validateInput } from "../catalog/validate.js";
import { invalid } from "../core/errors.js";
import { checkFiles } from "./check-files.js";
import {
  type CheckedRequest,
  checkItems,
  type InputRequest,
  inputPath,
  toCheckedRequest,
} from "./engine/checked-request.js";
import type { InputItem } from "./engine/item.js";

export interface ModelRequest extends InputRequest {
  model: string;
  type?: MediaType;
}

/** Checks every input against what is known of the model, without I/O. */
export function checkRequest(
  call: CatalogCall,
  model: Model,
  request: ModelRequest,
): CheckedRequest {
  if (request.type && model.type && request.type !== model.type) {
    throw invalid(
      "type",
      `${model.id} makes ${model.type}, not ${request.type}.`,
      "wrong_model_type",
    );
  }
  const checked = toCheckedRequest({ ...model, type: model.type ?? request.type }, request);
  for (const [index, item] of checked.items.entries())
    dropEnvelope(item, inputPath(checked.isBatch, index), [request.model, model.id]);
  if (!call.validate) return checked;
  const { reference } = model;
  checkItems(checked, (item) =>
    reference ? [...validateInput(reference, item.input), ...checkFiles(item)] : [],
  );
  if (!reference) {
    const suggestion = !model.type && suggestModel(call, model.id);
    checked.warnings.push(
      `${model.id} has no reference, so its input was not checked.${suggestion ? ` Did you mean "${suggestion}"?` : ""}`,
    );
  }
  return checked;
}

/** These two share the body with the input, and must not get past the price or the URL check by way of it. */
function dropEnvelope(item: InputItem, path: string, names: string[]): void {
  if (item.input.callback_url !== undefined)
    throw invalid(`${path}.callback_url`, "Pass callback_url beside the input, not in it.");
  if (item.input.model === undefined) return;
  const { model, ...input } = item.input;
  if (!names.some((name) => name.toLowerCase() === String(model).toLowerCase()))
    throw invalid(`${path}.model`, "Differs from the request's model.");
  item.input = input;
}
