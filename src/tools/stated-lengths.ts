import { referenceInputs } from "../catalog/describe.js";
import type { EvoLink } from "../client/client.js";
import type { JsonObject } from "../core/json.js";
import type { UsageHints } from "../pricing/engine/checked-request.js";
import { findReference } from "../router/plan.js";

interface Stated extends UsageHints {
  model: string;
  input?: JsonObject;
  inputs?: JsonObject[];
}

/** For a model whose manual states no limit. */
const LONGEST_SECONDS = 600;
const INPUT_LENGTH = /^(input|first_input_video)_seconds$/;
const OUTPUT_LENGTH = /^(duration|output)_seconds$/;

/**
 * Under a limit of the operator's, a length that the agent merely states counts as the most that the
 * model takes, so that understating it cannot pass the limit. A measured length still beats it.
 */
export function withLongestLengths<R extends Stated>(
  client: EvoLink,
  capUsd: string | undefined,
  request: R,
): R {
  const { budgets, references } = client.getContext();
  const hints = Object.entries(request.pricing_parameters ?? {});
  const statesInput =
    request.media_seconds !== undefined || hints.some(([name]) => INPUT_LENGTH.test(name));
  if ((capUsd === undefined && budgets.length === 0) || !(statesInput || hints.length > 0))
    return request;

  const reference = findReference([...references.values()], request.model);
  const limits = referenceInputs(reference).flatMap(({ media }) => Number(media?.maxSeconds) || []);
  const longestInput = limits.length > 0 ? Math.max(...limits) : LONGEST_SECONDS;
  const duration = reference?.params.duration;
  const longestOutput =
    [duration, ...(duration?.anyOf ?? [])].find((one) => one?.maximum)?.maximum ?? longestInput;
  const setsDuration = (request.inputs ?? [request.input]).every(
    (input) => Number(input?.duration) > 0,
  );
  const kept = hints
    .filter(([name]) => !INPUT_LENGTH.test(name))
    .map(([name, value]) => [
      name,
      OUTPUT_LENGTH.test(name) && !setsDuration ? longestOutput : value,
    ]);
  return {
    ...request,
    media_seconds: statesInput ? longestInput : undefined,
    pricing_parameters: request.pricing_parameters && Object.fromEntries(kept),
  };
}
