import type { InputFiles } from "../files/input-files.js";
import { freezeInputs } from "../files/input-files.js";
import type { FilesCall } from "../files/probe.js";
import type { InputRequest } from "./engine/checked-request.js";
import { inputPath, inputsOf } from "./engine/checked-request.js";

/** A copy of a request whose inputs are plain JSON, with what is known of their files, and those files. */
export async function freezeRequest<R extends InputRequest>(
  call: FilesCall,
  request: R,
): Promise<{ request: R; files: InputFiles }> {
  const isBatch = request.inputs !== undefined;
  const pathOf = (index: number): string => inputPath(isBatch, index);
  const { inputs, files, measured } = await freezeInputs(call, inputsOf(request), pathOf);
  const copy = measured.size > 0 ? { ...request, measured } : request;
  return { request: isBatch ? { ...copy, inputs } : { ...copy, input: inputs[0] }, files };
}
