import type { CatalogContext } from "../catalog/context.js";
import type { ModelId } from "../catalog/input.js";
import type { ModelReference } from "../catalog/reference.js";
import { modelNameSchema, unknownModel } from "../catalog/resolve-model.js";
import { parseArguments } from "../core/arguments.js";
import { type CallOptions, runCall } from "../http/call.js";
import { readDirectory } from "./directory.js";
import {
  type DocsParams,
  type DocsResult,
  type Recommendations,
  type RecommendParams,
  recommend,
  type SearchParams,
  type SearchResult,
  search,
  searchDocs,
} from "./search.js";
import { detail, type ModelDetails } from "./summary.js";

/** Finding a model. Free, and works without a key. If a live read fails, the answer comes from the rest and says so. */
export class Models {
  readonly #context: CatalogContext;

  /** @internal */
  constructor(context: CatalogContext) {
    this.#context = context;
  }

  /**
   * Searches the models that this caller can use now.
   *
   * @example
   * ```ts
   * const { models } = await evolink.models.search({ type: "video", query: "seedance" });
   * ```
   */
  search(params: SearchParams = {}, options?: CallOptions): Promise<SearchResult> {
    return runCall(this.#context, options, (call) => search(call, params));
  }

  /**
   * Suggests documented models for a job, with the reasons.
   *
   * @example
   * ```ts
   * const { models } = await evolink.models.recommend({ type: "video", references: ["audio"] });
   * ```
   */
  recommend(params: RecommendParams, options?: CallOptions): Promise<Recommendations> {
    return runCall(this.#context, options, (call) => recommend(call, params));
  }

  /**
   * Searches the bundled references by what their parameters do.
   *
   * @example
   * ```ts
   * const { documents } = await evolink.models.searchDocs({ query: "first frame" });
   * ```
   */
  searchDocs(params: DocsParams, options?: CallOptions): Promise<DocsResult> {
    return runCall(this.#context, options, (call) => searchDocs(call, params));
  }

  /**
   * The references that this client checks inputs against: the bundled ones and your own. Treat
   * them as read-only. It makes no request.
   *
   * @example
   * ```ts
   * const videoModels = evolink.models.references().filter(({ kind }) => kind === "video");
   * ```
   */
  references(): ModelReference[] {
    return [...this.#context.references.values()];
  }

  /**
   * Describes one model, by id or alias in any case, whether or not it is available.
   *
   * @example
   * ```ts
   * const { input_schema, example, prices } = await evolink.models.get("z-image-turbo");
   * ```
   */
  get(model: ModelId, options?: CallOptions): Promise<ModelDetails> {
    return runCall(this.#context, options, async (call) => {
      const name = parseArguments(modelNameSchema, model, "model");
      const is = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
      const { listings, sources } = await readDirectory(call);
      const listing =
        listings.find(({ id }) => is(id)) ?? listings.find(({ aliases }) => aliases.some(is));
      if (!listing)
        throw unknownModel(
          call,
          name,
          sources.missing_sources.includes("catalog")
            ? "The live catalog could not be read."
            : undefined,
        );
      return detail(listing, sources);
    });
  }
}
