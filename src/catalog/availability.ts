import * as z from "zod/mini";
import { lenient } from "../core/arguments.js";
import { isOAuth } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { readAnswer } from "../http/request.js";
import type { CatalogCall } from "./context.js";
import type { Model } from "./resolve-model.js";

const healthSchema = z.object({
  models: z.array(lenient(z.object({ model_id: z.string(), status: z.string() }))),
});
const allowedSchema = z.object({ data: z.array(lenient(z.object({ id: z.string() }))) });

/** The models that are up, by lower-case id. */
export function readHealthy(call: CatalogCall): Promise<Set<string>> {
  return call.cache.read(
    call,
    { url: `${call.baseUrl}/v1/catalog/health`, maxAgeMs: 30_000 },
    (answer) => {
      const { models } = readAnswer(answer, healthSchema);
      return new Set(
        models.flatMap((model) =>
          model?.status === "available" ? model.model_id.toLowerCase() : [],
        ),
      );
    },
  );
}

/** The models that the key may use, by lower-case id. Only an API key has such a list. */
export async function readAllowed(call: CatalogCall): Promise<Set<string> | undefined> {
  const key = await currentKey(call);
  if (!key || isOAuth(call, key)) return undefined;
  return call.cache.read(
    call,
    { url: `${call.baseUrl}/v1/models`, key, maxAgeMs: 60_000 },
    (answer) => {
      return new Set(
        readAnswer(answer, allowedSchema).data.flatMap((model) => model?.id.toLowerCase() ?? []),
      );
    },
  );
}

/** Whether one of those lists names the model. A list that could not be read rules nothing out. */
export function isListed(list: Set<string> | undefined, { id, aliases }: Model): boolean {
  return !list || [id, ...aliases].some((name) => list.has(name.toLowerCase()));
}
