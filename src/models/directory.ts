import { isListed, readAllowed, readHealthy } from "../catalog/availability.js";
import type { CatalogCall } from "../catalog/context.js";
import type { MediaType } from "../catalog/reference.js";
import { type CatalogEntry, fromEntry, type Model, readCatalog } from "../catalog/resolve-model.js";
import { throwIfStopped } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { currentKey } from "../http/connection.js";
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

export async function readDirectory(
  call: CatalogCall,
  withPrices = true,
): Promise<{ listings: Listing[]; sources: Sources }> {
  const sources: Sources = { missing_sources: [], warnings: [] };
  // A malformed key is an error, and not a missing source.
  await currentKey(call);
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
    tolerate("account_models", readAllowed(call)),
    withPrices ? tolerate("prices", readRules(call, {})) : undefined,
  ]);

  const isSure = sources.missing_sources.every((source) => source === "prices");
  const toListing = (model: Model, entry?: CatalogEntry): Listing[] => {
    const { id, type, reference } = model;
    if (!type || !(reference || entry?.protocols.includes(PROTOCOLS[type]))) return [];
    // Without the catalog, a bundled name may be an alias that the other lists know under another id.
    const isClosed =
      catalog !== undefined &&
      (!entry ||
        entry.lifecycle === "retired" ||
        !isListed(healthy, model) ||
        !isListed(allowed, model));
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
