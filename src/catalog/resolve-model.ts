import * as z from "zod/mini";
import { lenient, nearestName, orElse } from "../core/arguments.js";
import { unlessAborted } from "../core/deadline.js";
import { type EvoLinkError, InvalidInputError } from "../core/errors.js";
import { readAnswer } from "../http/request.js";
import type { CatalogCall } from "./context.js";
import { MEDIA_TYPES, type MediaType, type ModelReference } from "./reference.js";

/** A model under its canonical id, with whatever is known of it. */
export interface Model {
  id: string;
  aliases: string[];
  type?: MediaType;
  reference?: ModelReference;
}

const names = orElse(z.array(z.string()), (): string[] => []);

const entrySchema = z.object({
  model_id: z.string(),
  aliases: names,
  capabilities: names,
  protocols: names,
  display_name: lenient(z.string()),
  provider: lenient(z.string()),
  lifecycle: lenient(z.string()),
});
const catalogSchema = z.object({ models: z.array(lenient(entrySchema)) });

export type CatalogEntry = z.output<typeof entrySchema>;

export const modelNameSchema = z.string().check(z.trim(), z.minLength(1), z.maxLength(128));

/** The live catalog. It is anonymous, and cached for five minutes. */
export function readCatalog(call: CatalogCall): Promise<CatalogEntry[]> {
  const request = { url: `${call.baseUrl}/v1/catalog/models`, maxAgeMs: 300_000 };
  return call.cache.read(call, request, (answer) =>
    readAnswer(answer, catalogSchema).models.filter((entry) => entry !== null),
  );
}

/** The live catalog for joining names. After a failure it is empty, and is not read again at once. */
export async function readAliases(
  call: CatalogCall,
): Promise<{ entries: CatalogEntry[]; failure?: EvoLinkError }> {
  const recent = call.cache.get<EvoLinkError>("no catalog", 30_000);
  if (recent) return { entries: [], failure: recent };
  try {
    return { entries: await readCatalog({ ...call, maxRetries: 0 }) };
  } catch (error) {
    const failure = unlessAborted(call, error);
    call.cache.set("no catalog", failure);
    return { entries: [], failure };
  }
}

/** Finds a name, in any case, among ids and then among aliases. */
export function identify(call: CatalogCall, name: string, catalog: CatalogEntry[] = []): Model {
  if (!/^[a-z0-9][\w.:-]*$/i.test(name)) throw unknownModel(call, name);
  const lower = name.toLowerCase();
  const is = (other: string): boolean => other.toLowerCase() === lower;
  const entry =
    catalog.find(({ model_id }) => is(model_id)) ?? catalog.find(({ aliases }) => aliases.some(is));
  if (entry) return fromEntry(call, entry);
  const reference = call.references.get(lower);
  return { id: reference?.id ?? name, aliases: [], type: reference?.kind, reference };
}

export function fromEntry(
  call: CatalogCall,
  { model_id, aliases, capabilities }: Pick<CatalogEntry, "model_id" | "aliases" | "capabilities">,
): Model {
  const reference = [model_id, ...aliases]
    .map((name) => call.references.get(name.toLowerCase()))
    .find(Boolean);
  const type = reference?.kind ?? MEDIA_TYPES.find((kind) => capabilities.includes(kind));
  return { id: model_id, aliases, type, reference };
}

/** A rule also tells a model's canonical id, its aliases and its type. */
export function joinRule(
  call: CatalogCall,
  model: Model,
  { model_id, aliases = [], modality }: { model_id: string; aliases?: string[]; modality: string },
): Model {
  const id =
    model.id.toLowerCase() === model_id
      ? model.id
      : (call.references.get(model_id)?.id ?? model_id);
  return fromEntry(call, {
    model_id: id,
    aliases: [...new Set([...model.aliases, ...aliases])],
    capabilities: [model.type ?? modality],
  });
}

export function suggestModel(call: CatalogCall, name: string): string | undefined {
  return nearestName(
    name,
    [...call.references.values()].map(({ id }) => id),
  );
}

export function unknownModel(
  call: CatalogCall,
  name: string,
  advice = "Find ids with models.search.",
): InvalidInputError {
  const suggestion = suggestModel(call, name);
  const message = `No model is known as "${name}". ${suggestion ? `Did you mean "${suggestion}"? ` : ""}${advice}`;
  return new InvalidInputError([{ path: "model", message, ...(suggestion && { suggestion }) }], {
    code: "unknown_model",
  });
}
