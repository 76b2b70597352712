import * as z from "zod/mini";
import { lenient } from "../core/arguments.js";
import { unlessAborted } from "../core/deadline.js";
import { isTransient } from "../core/error-codes.js";
import { isOAuth } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { readAnswer } from "../http/request.js";
import type { CatalogCall } from "./context.js";
import type { Model } from "./resolve-model.js";

const healthSchema = z.object({
  models: z.array(lenient(z.object({ model_id: z.string(), status: z.string() }))),
});
const allowedSchema = z.object({ data: z.array(lenient(z.object({ id: z.string() }))) });

const LIST_MS = 60_000;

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
  const [name, refused] = [`${key} allowed models`, `${key} allowed models refused`];
  const last = call.cache.get<Set<string>>(name, Number.POSITIVE_INFINITY);
  if (last && call.cache.get(refused, LIST_MS)) return last;
  // The route may allow only a few reads a minute. So it is never waited for, and the last list stands.
  const request = { url: `${call.baseUrl}/v1/models`, key, maxAgeMs: LIST_MS };
  try {
    const allowed = await call.cache.read({ ...call, maxRetries: 0 }, request, (answer) => {
      const { data } = readAnswer(answer, allowedSchema);
      return new Set(data.flatMap((model) => model?.id.toLowerCase() ?? []));
    });
    call.cache.set(name, allowed);
    return allowed;
  } catch (error) {
    if (!last || !isTransient(unlessAborted(call, error))) throw error;
    call.cache.set(refused, true);
    return last;
  }
}

/** Whether one of those lists names the model. A list that could not be read rules nothing out. */
export function isListed(list: Set<string> | undefined, { id, aliases }: Model): boolean {
  return !list || [id, ...aliases].some((name) => list.has(name.toLowerCase()));
}
