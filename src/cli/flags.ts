import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type {
  Budget,
  JsonObject,
  PaidRequest,
  ParameterReference,
  PricingQuote,
} from "evolink-sdk";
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
    | "name"
    | "keep"
    | "sheet"
    | "budget"
    | "mediaSeconds"
    | "pricingParameters",
    string
  >
> & {
  set?: string[];
  skipEstimate?: boolean;
  retryFailed?: boolean;
  new?: boolean;
  per?: Budget["per"];
  wait?: boolean;
  out: string;
};

export function withParameters(command: Command): Command {
  return command
    .option(
      "-p, --prompt <text>",
      "the prompt; for a batch, a template such as 'a {name} on white'",
    )
    .option(
      "-s, --set <name=value>",
      "one parameter; a local file can stand for a link; for a batch, a template",
      (one, all: string[] = []) => [...all, one],
    );
}

export function withInput(command: Command): Command {
  return withParameters(command).option(
    "-i, --input <file>",
    "the parameters, as a JSON file or JSON text",
  );
}

export function withColumns(command: Command): Command {
  return command
    .option("--name <template>", "what to call each row's files, such as '{sku}'")
    .option("--keep <columns>", "columns that are not parameters, such as a,b or all")
    .option("--sheet <name>", "which sheet of a workbook")
    .option("--new", "buy every row afresh")
    .option("--retry-failed", "buy again the rows whose task failed and was not charged");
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
    .option("--skip-estimate", "spend even though the price is unknown")
    .option("--budget <dollars>", "the most that this run may spend, or each period")
    .addOption(
      new Option(
        "--per <period>",
        "make the budget count all that a day or a month has spent",
      ).choices(["day", "month"]),
    )
    .option("--no-wait", "return once it is bought; collect it with resume");
}

export function budgetsOf({ budget, per }: Pick<Flags, "budget" | "per">): Budget[] {
  if (per && budget === undefined) throw new UsageError("--per needs --budget.");
  if (budget === undefined) return [];
  const limit_usd = budget.trim().replace(/^\$/, "");
  if (!/^(\d+\.?\d*|\.\d+)(e-?\d+)?$/.test(limit_usd))
    throw new UsageError(`--budget takes dollars, such as 5 or 0.50, not ${budget}.`);
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [
    per
      ? { id: `per ${per}`, limit_usd, per, time_zone }
      : { id: `run ${randomUUID().slice(0, 8)}`, limit_usd },
  ];
}

/** The names and values that `--set` gives. */
export function settingsOf({ set = [] }: Pick<Flags, "set">): [name: string, text: string][] {
  return set.map((pair): [string, string] => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined)
      throw new UsageError(`--set takes name=value, not ${pair}.`);
    return [name.trim(), value];
  });
}

export function inputOf(schema: ParameterReference, { input, prompt, set }: Flags): JsonObject {
  const whole = {
    ...(input && jsonOf(input, "--input")),
    ...toInput(schema, settingsOf({ set })),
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
  budget,
  per,
}: Flags): Pick<PaidRequest, "budgets" | "pricing_quote" | "max_cost_usd" | "skip_estimate"> {
  return {
    ...(quote && { pricing_quote: readObject(quote) as PricingQuote }),
    ...(maxCost && { max_cost_usd: maxCost.replace(/^\$/, "") }),
    ...((budget ?? per) !== undefined && { budgets: budgetsOf({ budget, per }) }),
    ...(skipEstimate && { skip_estimate: true }),
  };
}

function jsonOf(textOrPath: string, flag: string): object {
  return textOrPath.trimStart().startsWith("{")
    ? parseObject(textOrPath, flag)
    : readObject(textOrPath);
}

export function toCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 1.");
}
