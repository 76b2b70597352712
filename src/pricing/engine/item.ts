import type { ModelReference, ParameterReference } from "../../catalog/reference.js";
import { asListed } from "../../catalog/validate.js";
import { isObject, type JsonObject, own } from "../../core/json.js";
import type { Variables } from "./expression.js";

/** What is known of the files in a request, by the link that stands for each. */
export type Measurements = ReadonlyMap<
  string,
  { seconds?: number | null; width?: number | null; height?: number | null }
>;

/** One input to be priced, with what the caller knows of its usage. */
export interface InputItem {
  /** Canonical and lower-case. */
  model: string;
  input: JsonObject;
  reference: ModelReference | undefined;
  mediaSeconds: number | readonly number[] | undefined;
  measured: Measurements | undefined;
  /** The caller's `pricing_parameters`. */
  hints: Variables;
}

export function modelParams(input: JsonObject): JsonObject {
  return isObject(input.model_params) ? input.model_params : {};
}

/** A field of the input: at its top, or in `model_params` where the reference puts it there. */
export function readField({ input, reference }: InputItem, name: string): unknown {
  const value = asListed(own(reference?.params, name), own(input, name));
  if (value !== undefined || !own(reference?.params.model_params?.properties, name)) return value;
  return own(modelParams(input), name);
}

export function documented({ reference }: InputItem, name: string): ParameterReference | undefined {
  return own(reference?.params, name) ?? own(reference?.params.model_params?.properties, name);
}

/** The non-empty strings in fields that each hold one string or a list. */
export function links(...fields: unknown[]): string[] {
  return fields.flat().filter((link): link is string => typeof link === "string" && link !== "");
}

export function isFilled(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

/** A setting as the gateway reads it: trimmed and in lower case. Absent or blank gives `undefined`. */
export function word(value: unknown): string | undefined {
  return (
    String(value ?? "")
      .trim()
      .toLowerCase() || undefined
  );
}
