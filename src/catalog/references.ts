import * as z from "zod/mini";
import { isObject } from "../core/json.js";
import audio from "./data/audio.json" with { type: "json" };
import image from "./data/image.json" with { type: "json" };
import video from "./data/video.json" with { type: "json" };
import { MEDIA_TYPES, type ModelReference } from "./reference.js";

/** The edition of EvoLink's manual that the bundled references follow. */
export const REFERENCES_VERSION = "2026-11";

/** References by lower-case id. */
export type References = ReadonlyMap<string, ModelReference>;

const objects = z.custom(isObject, "Expected an object");

export const referenceSchema = z.looseObject({
  id: z.string().check(z.minLength(1)),
  kind: z.enum(MEDIA_TYPES),
  operations: z.optional(z.array(z.string())),
  params: z.record(z.string(), objects),
  rules: z.optional(z.array(objects)),
});

let bundled: References | undefined;

/** The bundled references, with `extra` added or put in their place. */
export function loadReferences(extra: readonly ModelReference[] = []): References {
  if (extra.length === 0 && bundled) return bundled;
  const all = [...image, ...video, ...audio, ...extra] as ModelReference[];
  const references = new Map(all.map((reference) => [reference.id.toLowerCase(), reference]));
  if (extra.length === 0) bundled = references;
  return references;
}

/** A copy of the bundled reference for a model's id, in any case. Needs no client, and knows no aliases. */
export function getModelReference(model: string): ModelReference | undefined {
  return structuredClone(loadReferences().get(model.trim().toLowerCase()));
}
