import { dirname } from "node:path";
import type { Command } from "commander";
import type { JsonObject, PaidRequest, ParameterReference, PricingQuote } from "evolink-sdk";
import { locateFiles, toInput } from "./parameters.js";
import { parseObject, readObject, UsageError } from "./read-json.js";

export type Flags = Partial<
  Record<
    | "prompt"
    | "input"
    | "batch"
    | "quote"
    | "maxCost"
    | "id"
    | "mediaSeconds"
    | "pricingParameters",
    string
  >
> & {
  set?: string[];
  skipEstimate?: boolean;
  out: string;
};

export function withInput(command: Command): Command {
  return command
    .option("-p, --prompt <text>", "the prompt")
    .option("-i, --input <file>", "the parameters, as a JSON file or JSON text")
    .option(
      "-s, --set <name=value>",
      "one parameter; a local file can stand for a link",
      (one, all: string[] = []) => [...all, one],
    );
}

export function withUsage(command: Command): Command {
  return command
    .option(
      "--media-seconds <seconds>",
      "the length of clips that cannot be measured, such as 5 or 4,6",
    )
    .option(
      "--pricing-parameters <json>",
      'usage that the input does not state, such as {"search_count":2}',
    );
}

export function withFolder(command: Command): Command {
  return command.option("-o, --out <folder>", "where results go", "output");
}

export function withApproval(command: Command): Command {
  return withFolder(command)
    .option("-q, --quote <file>", "a quote saved by estimate")
    .option("--max-cost <dollars>", "refuse an estimate above this")
    .option("--skip-estimate", "spend even though the price is unknown");
}

export function inputOf(
  schema: ParameterReference,
  { input, prompt, set = [] }: Flags,
): JsonObject {
  const cells = set.map((pair): [string, string] => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined)
      throw new UsageError(`--set takes name=value, not ${pair}.`);
    return [name.trim(), value];
  });
  const whole = {
    ...(input && jsonOf(input, "--input")),
    ...toInput(schema, cells),
    ...(prompt !== undefined && { prompt }),
  };
  return locateFiles(schema, whole, [".", dirname(input ?? ".")]) as JsonObject;
}

export function usageOf({
  mediaSeconds,
  pricingParameters,
}: Flags): Pick<PaidRequest, "media_seconds" | "pricing_parameters"> {
  const lengths = mediaSeconds?.split(",").map(Number);
  return {
    ...(lengths && { media_seconds: lengths.length === 1 ? lengths[0] : lengths }),
    ...(pricingParameters && {
      pricing_parameters: jsonOf(pricingParameters, "--pricing-parameters") as Record<
        string,
        number
      >,
    }),
  };
}

export function approvalOf({
  quote,
  maxCost,
  skipEstimate,
}: Flags): Pick<PaidRequest, "pricing_quote" | "max_cost_usd" | "skip_estimate"> {
  return {
    ...(quote && { pricing_quote: readObject(quote) as PricingQuote }),
    ...(maxCost && { max_cost_usd: maxCost.replace(/^\$/, "") }),
    ...(skipEstimate && { skip_estimate: true }),
  };
}

function jsonOf(textOrPath: string, flag: string): object {
  return textOrPath.trimStart().startsWith("{")
    ? parseObject(textOrPath, flag)
    : readObject(textOrPath);
}
