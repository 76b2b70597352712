import * as z from "zod/mini";
import type { CatalogCall } from "../catalog/context.js";
import { flatten, referenceInputs } from "../catalog/describe.js";
import { preferenceRank, queryTerms, relevance, UNPREFERRED } from "../catalog/ranking.js";
import { MEDIA_TYPES, type MediaType } from "../catalog/reference.js";
import { REFERENCES_VERSION } from "../catalog/references.js";
import { integer, parseArguments } from "../core/arguments.js";
import { type Listing, readDirectory, type Sources } from "./directory.js";
import { type ModelSummary, summarise, titleOf, type UnitPrice, unitPrices } from "./summary.js";

/** What to search for. */
export interface SearchParams {
  /** Default: `all`. */
  type?: MediaType | "all";
  /** Words of an id, a family or an operation, or everyday ones such as `logo`; all must match. At most 100 characters. */
  query?: string;
  /** 1 to 50. Default: 20. */
  limit?: number;
  /** From 1. */
  page?: number;
}

/** One page of models: best match first, then priced ones, then EvoLink's suggested families. */
export interface SearchResult extends Sources {
  /** This page. */
  models: ModelSummary[];
  /** On all pages. */
  total_matches: number;
  /** This page's number. */
  page: number;
  /** Its size. */
  page_size: number;
  /** `null` on the last page. */
  next_page: number | null;
}

/** The job that a model is wanted for. */
export interface RecommendParams {
  /** What it must make. */
  type: MediaType;
  /** As for a search. */
  query?: string;
  /** Kinds of file that it must take. */
  references?: readonly MediaType[];
  /** 1 to 10. Default: 3. */
  limit?: number;
}

/** Documented models that fit a job. The order is no measure of quality. */
export interface Recommendations extends Sources {
  /** Best fit first. */
  models: (ModelSummary & { reasons: string[]; prices: UnitPrice[] })[];
  /** How they were chosen. */
  selection_basis: string;
}

/** What to look for in the references. */
export interface DocsParams extends Pick<SearchParams, "type"> {
  /** Words of a title, an id, or a parameter's name or hint; all must match. */
  query: string;
  /** 1 to 20. Default: 5. */
  limit?: number;
}

/** References that match. */
export interface DocsResult extends Sources {
  /** Best match first, each with the parameters that matched. */
  documents: {
    model: string;
    type: MediaType;
    title: string;
    url: string | null;
    parameters: { name: string; hint: string | null }[];
  }[];
  /** Before `limit`. */
  total_matches: number;
  /** What was searched. */
  scope: string;
  /** The edition of the manual that the references follow. */
  source_version: string;
}

const anyType = z._default(z.enum([...MEDIA_TYPES, "all"]), "all");
const query = z.optional(z.string().check(z.maxLength(100)));

export const searchShape = {
  type: anyType,
  query,
  limit: z._default(integer(1, 50), 20),
  page: z._default(integer(1, 100_000), 1),
};
export const recommendShape = {
  type: z.enum(MEDIA_TYPES),
  query,
  references: z._default(z.array(z.enum(MEDIA_TYPES)).check(z.maxLength(3)), []),
  limit: z._default(integer(1, 10), 3),
};
export const docsShape = {
  query: z.string().check(z.trim(), z.minLength(1), z.maxLength(100)),
  type: anyType,
  limit: z._default(integer(1, 20), 5),
};

export async function search(call: CatalogCall, given: SearchParams): Promise<SearchResult> {
  const { type, query, limit, page } = parseArguments(z.strictObject(searchShape), given);
  const { listings, sources } = await readDirectory(call);
  const matches = rank(offered(listings, type), (listing) =>
    matchModel(listing, queryTerms(query)),
  );
  const models = matches.slice((page - 1) * limit, page * limit).map(summarise);
  return {
    models,
    total_matches: matches.length,
    page,
    page_size: limit,
    next_page: page * limit < matches.length ? page + 1 : null,
    ...sources,
  };
}

export async function recommend(
  call: CatalogCall,
  given: RecommendParams,
): Promise<Recommendations> {
  const { type, query, references, limit } = parseArguments(z.strictObject(recommendShape), given);
  const { listings, sources } = await readDirectory(call);
  const fieldsFor = ({ reference }: Listing, kind: string): string[] =>
    referenceInputs(reference).flatMap((input) => (input.kind === kind ? input.field : []));
  const able = offered(listings, type).filter(
    (listing) =>
      listing.reference && references.every((kind) => fieldsFor(listing, kind).length > 0),
  );
  // A model that insists on a file which the caller does not have comes after its equals.
  const needsMore = ({ reference }: Listing): boolean =>
    referenceInputs(reference).some(
      ({ kind, required }) => required && !references.some((have) => have === kind),
    );
  const matches = rank(able, (listing) => {
    const score = matchModel(listing, queryTerms(query));
    return score === undefined ? undefined : score - Number(needsMore(listing)) / 2;
  });

  const models = matches.slice(0, limit).map((listing) => {
    const reasons = [
      `Makes ${type}: ${listing.reference?.operations?.join(", ") ?? "see its reference"}.`,
      ...(query ? [`Matches "${query}".`] : []),
      ...references.map((kind) => `Takes ${kind} in ${fieldsFor(listing, kind).join(", ")}.`),
      ...(preference(listing) < UNPREFERRED ? ["Belongs to a family that EvoLink suggests."] : []),
    ];
    return { ...summarise(listing), reasons, prices: unitPrices(listing) };
  });
  return {
    models,
    selection_basis:
      "Query match, then having a price, then EvoLink's suggested families. Not quality or popularity.",
    ...sources,
  };
}

export async function searchDocs(call: CatalogCall, given: DocsParams): Promise<DocsResult> {
  const { query, type, limit } = parseArguments(z.strictObject(docsShape), given);
  const { listings, sources } = await readDirectory(call, false);
  const terms = queryTerms(query);
  const parametersWith = (
    { reference }: Listing,
    some: string[],
  ): DocsResult["documents"][number]["parameters"] =>
    flatten(reference?.params)
      .map(([name, { hint = null }]) => ({ name, hint }))
      .filter(({ name, hint }) =>
        some.every((term) => `${name} ${hint ?? ""}`.toLowerCase().includes(term)),
      );
  const matches = rank(offered(listings, type), (listing) => {
    const scores = terms.map(
      (term) => matchModel(listing, [term]) ?? Math.min(1, parametersWith(listing, [term]).length),
    );
    if (!listing.reference || scores.includes(0)) return undefined;
    return scores.reduce(
      (sum, score) => sum + score,
      parametersWith(listing, terms).length > 0 ? 5 : 0,
    );
  });

  const documents = matches.slice(0, limit).map((listing) => {
    const hits = new Map(
      [terms, ...terms.map((term) => [term])]
        .flatMap((some) => parametersWith(listing, some))
        .map((hit) => [hit.name, hit]),
    );
    return {
      model: listing.id,
      type: listing.type,
      title: titleOf(listing),
      url: listing.reference?.docs ?? null,
      parameters: [...hits.values()],
    };
  });
  return {
    documents,
    total_matches: matches.length,
    scope: "bundled model references",
    source_version: REFERENCES_VERSION,
    ...sources,
  };
}

function offered(listings: Listing[], type: MediaType | "all"): Listing[] {
  return listings.filter(
    (listing) => listing.available !== false && (type === "all" || listing.type === type),
  );
}

function matchModel(listing: Listing, terms: string[]): number | undefined {
  const { id, aliases, type, reference, entry } = listing;
  const title = [reference?.family, entry?.display_name, entry?.provider, type].join("|");
  return relevance({ id, aliases, operations: reference?.operations ?? [], title }, terms);
}

function preference({ id, reference, rule }: Listing): number {
  return reference && rule ? preferenceRank(id) : UNPREFERRED;
}

function rank(listings: Listing[], scoreOf: (listing: Listing) => number | undefined): Listing[] {
  const scored = listings.flatMap((listing) => {
    const score = scoreOf(listing);
    return score === undefined
      ? []
      : [{ listing, score, unpriced: Number(!listing.rule), place: preference(listing) }];
  });
  scored.sort(
    (a, b) =>
      b.score - a.score ||
      a.unpriced - b.unpriced ||
      a.place - b.place ||
      a.listing.id.localeCompare(b.listing.id, "en"),
  );
  return scored.map(({ listing }) => listing);
}
