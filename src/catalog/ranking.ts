import { own } from "../core/json.js";
import jobWords from "./data/job-words.json" with { type: "json" };

/** The words by which a model can be found. */
export interface Searchable {
  id: string;
  aliases: readonly string[];
  operations: readonly string[];
  /** Its family, display name and media type. */
  title: string;
}

/** Families that EvoLink suggests looking at first. An editorial order, not a measure of quality or popularity. */
const PREFERRED = [
  /^gpt-image-2\.5-(flare|sunburst)$/,
  /^gpt-image-2$/,
  /^doubao-seedream-5\.0-(flash|lite|pro)$/,
  /^seedance-2\.5-(text|image|reference)-to-video$/,
  /^seedance-2\.0-(fast-|mini-)?(text|image|reference)-to-video$/,
  /^wan3\.0-(prime-)?(text-to-video|image-to-video|reference-video)$/,
  /^suno-v6(-mini|-wild)?$/,
];

export const UNPREFERRED = 100;

export function preferenceRank(id: string): number {
  const rank = PREFERRED.findIndex((family) => family.test(id));
  return rank < 0 ? UNPREFERRED : rank;
}

/** Splits a query into terms. "image to video" stays one, since its words apart match nearly everything. */
export function queryTerms(query = ""): string[] {
  const joined = query.toLowerCase().replace(/(?<=\w)[\s_]+to[\s_]+(?=\w)/g, "-to-");
  return joined.split(/[\s,"]+/).filter(Boolean);
}

/** How well a model matches; `undefined` unless every term does. */
export function relevance(model: Searchable, terms: readonly string[]): number | undefined {
  const scores = terms.map((term) => score(model, term));
  return scores.includes(0) ? undefined : scores.reduce((sum, points) => sum + points, 0);
}

function score({ id, aliases, operations, title }: Searchable, term: string): number {
  const name = id.toLowerCase();
  const has = (text: string): boolean => squash(text).includes(squash(term) || term);
  if (name === term) return 10;
  if (name.startsWith(term)) return 6;
  if (name.includes(term)) return 4;
  if ([id, ...aliases].some(has)) return 3;
  if (operations.some(has)) return 2;
  const [first] = operations;
  // A model's first operation is what it is mainly for.
  if (first && isWordFor(first, term)) return 1.5;
  return Number(has(title) || operations.some((operation) => isWordFor(operation, term)));
}

/** Whether people use a word, or its plural, for an operation. */
function isWordFor(operation: string, term: string): boolean {
  const words = own<string>(jobWords.operations, operation)?.split(" ").map(squash) ?? [];
  return [term, term.replace(/s$/, "")].some((form) => words.includes(squash(form)));
}

function squash(text: string): string {
  return text.toLowerCase().replace(/[._\s-]/g, "");
}
