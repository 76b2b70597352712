import { fileFields } from "../catalog/describe.js";
import { MEDIA_TYPES, type MediaType, type ModelReference } from "../catalog/reference.js";
import { loadReferences } from "../catalog/references.js";
import { invalid } from "../core/errors.js";
import { hashText } from "../core/hash.js";
import { isObject, type JsonObject, parseJson } from "../core/json.js";
import { Exact } from "../core/money.js";
import { checkItems, toCheckedRequest } from "../pricing/engine/checked-request.js";
import { estimateItems } from "../pricing/engine/estimate-items.js";
import { parsePricingRules } from "../pricing/engine/parse-rules.js";
import type { PriceScope, PricingRule } from "../pricing/engine/rule.js";
import { exampleRule, wireMoney } from "./example-rules.js";
import { type Exchange, json, noRoute, refuse, type World } from "./exchange.js";

export interface CatalogModel {
  id: string;
  aliases: string[];
  type: MediaType;
  reference?: ModelReference;
}

/** The manual's names that the service is thought to know as aliases. */
const ALIASED = /^(suno-|grok-imagine-|veo3\.1-).*-beta$/;

const PROTOCOLS: Record<MediaType, string> = {
  image: "openai-images",
  video: "evolink-video-generations",
  audio: "openai-audio",
};

/** What a task is charged when its rule gives no amount. */
const FALLBACK_UC = "100000";

/** The models on offer, and their prices. */
export class ModelCatalog {
  readonly #world: World;
  readonly #products: CatalogModel[];
  readonly #rows: unknown[];
  readonly #parsed = new Map<string, PricingRule | undefined>();

  constructor(world: World, rules: unknown) {
    this.#world = world;
    const bundled = [...loadReferences().values()].map((reference) => {
      const aliases = ALIASED.test(reference.id) ? [reference.id] : [];
      return {
        id: aliases.length > 0 ? reference.id.slice(0, -5) : reference.id,
        aliases,
        type: reference.kind,
        reference,
      };
    });
    this.#rows =
      rules === undefined
        ? bundled.map(({ id, reference }) => exampleRule(id.toLowerCase(), reference))
        : rowsOf(rules);
    this.#products = [...bundled];
    for (const { model_id, modality } of this.#rows.filter(isObject)) {
      const type = MEDIA_TYPES.find((kind) => kind === modality);
      if (type && !this.find(String(model_id)))
        this.#products.push({ id: String(model_id), aliases: [], type });
    }
  }

  find(name: string): CatalogModel | undefined {
    const id = name.toLowerCase();
    return this.#products.find(
      (product) => product.id.toLowerCase() === id || product.aliases.includes(id),
    );
  }

  isAllowed({ id, aliases }: CatalogModel): boolean {
    return (
      this.#world.settings.allowedModels?.some((name) => name === id || aliases.includes(name)) ??
      true
    );
  }

  /** What to reserve for an input, at the account's rates. */
  priceUc({ id, reference }: CatalogModel, input: JsonObject): string {
    const scope = this.#world.quirks.accountPrices ? "account" : "public_default";
    const name = `${id} ${this.#factor(scope)}`;
    if (!this.#parsed.has(name)) {
      const model = this.#scaled(this.#rowFor(id) ?? null, scope);
      this.#parsed.set(name, parsePricingRules({ meta: this.#meta(scope), model }).models[0]);
    }
    const rule = this.#parsed.get(name);
    if (!rule) return FALLBACK_UC;
    const { clips, settings } = this.#world;
    const { clipSeconds = 5 } = settings;
    const files = fileFields(reference?.params, input).filter(
      ({ schema }) => schema.reference !== "image",
    );
    const measured = new Map(
      files.map(({ link }) => [
        link,
        clips.get(link) ?? {
          seconds: typeof clipSeconds === "number" ? clipSeconds : clipSeconds(link),
        },
      ]),
    );
    const order = toCheckedRequest(
      { id: rule.model_id, type: reference?.kind, reference },
      { input, measured },
    );
    // The lengths that were only assumed are no reason to refuse.
    checkItems({ ...order, items: order.items.map((job) => ({ ...job, measured: clips })) });
    return (
      estimateItems(rule, order, { now: 0, scope }).estimate.pricing_quote?.total_uc ?? FALLBACK_UC
    );
  }

  rules(exchange: Exchange, scope: PriceScope): Response {
    if (scope === "account" && !this.#world.quirks.accountPrices) return noRoute(exchange);
    const { url, parameter, request } = exchange;
    const filters = ["product_id", "operation", "modality", "lifecycle"].filter((name) =>
      url.searchParams.has(name),
    );
    const matches = (row: unknown): boolean =>
      filters.every((name) => Object(row)[name] === url.searchParams.get(name));
    const row = parameter ? this.#rowFor(parameter) : undefined;
    if (parameter && !(row && matches(row)))
      return refuse(this.#world, 404, "not_found", "No pricing rules for that model.");

    const etag = `"${hashText(`${url.pathname}${url.search} ${this.#factor(scope)}`).slice(0, 16)}"`;
    if (request.headers.get("if-none-match") === etag)
      return new Response(null, { status: 304, headers: { etag } });
    const content = this.#scaled(
      row ? { model: row } : { models: this.#rows.filter(matches) },
      scope,
    ) as JsonObject;
    return json({ meta: this.#meta(scope), ...content }, 200, { etag });
  }

  catalog(): Response {
    const models = this.#products.map(({ id, aliases, type, reference }) => ({
      model_id: id,
      display_name: reference?.family ?? id,
      provider: "sandbox",
      aliases,
      capabilities: [type],
      protocols: [PROTOCOLS[type]],
      lifecycle: "active",
    }));
    return json({ models });
  }

  health(): Response {
    const down = this.#world.settings.unavailableModels ?? [];
    return json({
      models: this.#products.map(({ id }) => ({
        model_id: id,
        status: down.includes(id) ? "unavailable" : "available",
      })),
    });
  }

  allowed(): Response {
    return json({
      data: this.#products.filter((product) => this.isAllowed(product)).map(({ id }) => ({ id })),
    });
  }

  #rowFor(name: string): JsonObject | undefined {
    const { id = name, aliases = [] } = this.find(name) ?? {};
    const rows = this.#rows.filter(isObject);
    const row =
      rows.find(({ model_id }) => model_id === id.toLowerCase()) ??
      rows.find((other) => [other.aliases].flat().includes(name));
    return row && aliases.length > 0 ? { aliases, ...row } : row;
  }

  #factor(scope: PriceScope): number {
    const { priceFactor, accountFactor } = this.#world.settings;
    return scope === "account" ? priceFactor * accountFactor : priceFactor;
  }

  #scaled(value: unknown, scope: PriceScope): unknown {
    const factor = this.#factor(scope);
    const scale = (_name: string, member: unknown): unknown =>
      isObject(member) && typeof member.uc === "string"
        ? wireMoney(new Exact(member.uc).times(factor).round().toFixed())
        : member;
    return factor === 1 ? value : JSON.parse(JSON.stringify(value), scale);
  }

  #meta(price_scope: PriceScope): JsonObject {
    const now = this.#world.now();
    return {
      schema_version: "2",
      catalog_version: "sandbox",
      pricing_version: `sandbox-example-prices-${this.#factor(price_scope)}`,
      price_scope,
      currency: "USD",
      exchange_rate_version: "pricing-fx/v1:USD-CNY=6.8",
      updated_at: new Date(now).toISOString(),
      fresh_until: new Date(now + 300_000).toISOString(),
    };
  }
}

function rowsOf(rules: unknown): unknown[] {
  const document = typeof rules === "string" ? parseJson(rules.trimStart()) : rules;
  const { models, model } = Object(document);
  if (!Array.isArray(models) && !model)
    throw invalid("rules", "Must be a pricing-rules document, with `models` or `model`.");
  return models ?? [model];
}
