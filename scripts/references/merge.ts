// Holds a reference against what a schema states. A schema can add to it or contradict it, but never replace it.
import type { ModelReference, ParameterReference } from "../../src/catalog/reference.js";
import { defined, sortedJson } from "../../src/core/json.js";
import { KEYWORDS } from "./convert.js";

type Report = (line: string) => void;
type Members = ModelReference["params"];

/** Gives the reference with all that `stated` says, and reports each difference. */
export function mergeReference(
  ours: ModelReference,
  stated: ModelReference,
  report: Report,
): ModelReference {
  if (ours.kind !== stated.kind)
    report(`kind is ${ours.kind} here, and ${stated.kind} in the schema`);
  const known = new Set(ours.rules?.map(sortedJson));
  const added = (stated.rules ?? []).filter((rule) => !known.has(sortedJson(rule)));
  for (const rule of added) report(`new rule ${JSON.stringify(rule)}`);
  return {
    ...ours,
    params: mergeMembers(ours.params, stated.params, "", report),
    ...(added.length > 0 && { rules: [...(ours.rules ?? []), ...added] }),
  };
}

/** A parameter that the schema lacks is kept, since released programs may send it. */
function mergeMembers(ours: Members, stated: Members, prefix: string, report: Report): Members {
  const merged = { ...ours };
  for (const name of Object.keys(ours))
    if (!Object.hasOwn(stated, name)) report(`removed parameter ${prefix}${name}`);
  for (const [name, parameter] of Object.entries(stated)) {
    const own = Object.hasOwn(ours, name) ? ours[name] : undefined;
    if (!own) report(`new parameter ${prefix}${name}`);
    merged[name] = own ? mergeParameter(own, parameter, prefix + name, report) : parameter;
  }
  return merged;
}

function mergeParameter(
  ours: ParameterReference,
  stated: ParameterReference,
  path: string,
  report: Report,
): ParameterReference {
  const merged: Record<string, unknown> = { ...ours };
  const take = (keyword: keyof ParameterReference, value: unknown): void => {
    const [here, there] = [ours[keyword], value].map((one) => JSON.stringify(one) ?? "not given");
    report(`${path}: ${keyword} is ${here} here, and ${there} in the schema`);
    merged[keyword] = value;
  };
  for (const keyword of KEYWORDS)
    if (stated[keyword] !== undefined && !agree(keyword, ours[keyword], stated[keyword]))
      take(keyword, stated[keyword]);
  const isRequiredByProse = ours.required && ours.fromProse?.includes("required");
  if (Boolean(ours.required) !== Boolean(stated.required) && !isRequiredByProse)
    take("required", stated.required);

  if (stated.properties)
    merged.properties = mergeMembers(ours.properties ?? {}, stated.properties, `${path}.`, report);
  if (stated.items)
    merged.items = mergeParameter(ours.items ?? {}, stated.items, `${path}[]`, report);
  if (stated.anyOf && stated.anyOf.length === ours.anyOf?.length)
    merged.anyOf = stated.anyOf.map((branch, at) =>
      mergeParameter(ours.anyOf?.[at] ?? {}, branch, `${path}|${at}`, report),
    );
  else if (stated.anyOf) take("anyOf", stated.anyOf);
  return defined(merged);
}

function agree(keyword: string, ours: unknown, stated: unknown): boolean {
  // The manual types some whole numbers as `number`.
  if (keyword === "type" && ours === "integer" && stated === "number") return true;
  const asSet = (value: unknown): string => `${[value].flat().map(sortedJson).sort()}`;
  const isSet = keyword === "enum" || keyword === "type";
  return (
    ours !== undefined &&
    (isSet ? asSet(ours) === asSet(stated) : sortedJson(ours) === sortedJson(stated))
  );
}
