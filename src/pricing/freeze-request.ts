import type { InputFiles } from "../files/input-files.js";
import { freezeInputs } from "../files/input-files.js";
import type { OrderRequest } from "./engine/order.js";
import { inputPath, inputsOf } from "./engine/order.js";

/** A copy of a request whose inputs are plain JSON, and the files that were in them. */
export async function freezeRequest<R extends OrderRequest>(
  request: R,
  signal: AbortSignal,
): Promise<{ request: R; files: InputFiles }> {
  const isBatch = request.inputs !== undefined;
  const pathOf = (index: number): string => inputPath(isBatch, index);
  const { inputs, files } = await freezeInputs(inputsOf(request), pathOf, signal);
  return { request: isBatch ? { ...request, inputs } : { ...request, input: inputs[0] }, files };
}
