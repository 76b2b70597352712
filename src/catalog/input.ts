import type { ModelInputs } from "./inputs.generated.js";

/** A model's id. The editor suggests the known ones; any other string is allowed too. */
export type ModelId = keyof ModelInputs | (string & {});

/** The input of a model: its exact parameters if the SDK knows the id, and any object otherwise. */
export type InputOf<M extends string> = M extends keyof ModelInputs ? ModelInputs[M] : object;
