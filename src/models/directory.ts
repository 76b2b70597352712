import * as z from "zod/mini";
import type { CatalogCall } from "../catalog/context.js";
import type { MediaType } from "../catalog/reference.js";
import { type CatalogEntry, fromEntry, type Model, readCatalog } from "../catalog/resolve-model.js";
import { lenient } from "../core/arguments.js";
import { throwIfStopped } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { isOAuth } from "../http/call.js";
import { currentKey } from "../http/connection.js";
import { readAnswer } from "../http/request.js";
import { findRule } from "../pricing/engine/parse-rules.js";
import type { PricingRule } from "../pricing/engine/rule.js";
import { readRules } from "../pricing/read-rules.js";

/** What an answer about models had to do without. */
export interface Sources {
  /** The live reads that failed. The answer comes from what remains. */
  missing_sources: ("catalog" | "health" | "account_models" | "prices")[];
  /** What that means for the answer. */
  warnings: string[];
}

/** A media model, joined from the live reads and the references. */
export interface Listing extends Model {
  type: MediaType;
  entry?: CatalogEntry;
  rule?: PricingRule;
  /** `null` if a read that would tell has failed. */
  available: boolean | null;
}

const PROTOCOLS: Record<MediaType, string> = {
  image: "openai-images",
  video: "evolink-video-generations",
  audio: "openai-audio",
};

const CONSEQUENCES: Record<Sources["missing_sources"][number], string> = {
  catalog: "The live catalog could not be read, so these are the bundled models, without aliases",
  health: "Model health could not be read, so some of these may be down",
  account_models: "The key's model list could not be read, so some of these may be closed to it",
  prices: "Prices could not be read, so none are shown; that does not mean free",
};

const healthSchema = z.object({
  models: z.array(lenient(z.object({ model_id: z.string(), status: z.string() }))),
});
const allowedSchema = z.object({ data: z.array(lenient(z.object({ id: z.string() }))) });

export async function readDirectory(
  call: CatalogCall,
  withPrices = true,
): Promise<{ listings: Listing[]; sources: Sources }> {
  const sources: Sources = { missing_sources: [], warnings: [] };
  const key = await currentKey(call);
  const tolerate = <T>(
    source: keyof typeof CONSEQUENCES,
    read: Promise<T>,
  ): Promise<T | undefined> =>
    read.catch((error: unknown) => {
      throwIfStopped(call.signal);
      sources.missing_sources.push(source);
      sources.warnings.push(`${CONSEQUENCES[source]}. ${messageOf(error)}`);
      return undefined;
    });
  const [catalog, healthy, allowed, rules] = await Promise.all([
    tolerate("catalog", readCatalog(call)),
    tolerate("health", readHealthy(call)),
    key && !isOAuth(call, key) ? tolerate("account_models", readAllowed(call, key)) : undefined,
    withPrices ? tolerate("prices", readRules(call, {})) : undefined,
  ]);

  const isSure = sources.missing_sources.every((source) => source === "prices");
  const toListing = (model: Model, entry?: CatalogEntry): Listing[] => {
    const { id, aliases, type, reference } = model;
    if (!type || !(reference || entry?.protocols.includes(PROTOCOLS[type]))) return [];
    const isIn = (set: Set<string> | undefined): boolean =>
      !set || [id, ...aliases].some((name) => set.has(name.toLowerCase()));
    // Without the catalog, a bundled name may be an alias that the other lists know under another id.
    const isClosed =
      catalog !== undefined &&
      (!entry || entry.lifecycle === "retired" || !isIn(healthy) || !isIn(allowed));
    return [
      {
        ...model,
        type,
        entry,
        rule: findRule(rules?.models ?? [], id),
        available: !isClosed && (isSure || null),
      },
    ];
  };

  const live = (catalog ?? []).flatMap((entry) => toListing(fromEntry(call, entry), entry));
  const taken = new Set(live.map(({ reference }) => reference));
  const bundled = [...call.references.values()].filter((reference) => !taken.has(reference));
  const rest = bundled.flatMap((reference) =>
    toListing({ id: reference.id, aliases: [], type: reference.kind, reference }),
  );
  sources.missing_sources.sort();
  return { listings: [...live, ...rest], sources };
}

function readHealthy(call: CatalogCall): Promise<Set<string>> {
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

function readAllowed(call: CatalogCall, key: string): Promise<Set<string>> {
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
