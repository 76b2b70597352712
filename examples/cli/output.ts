import { CommanderError } from "commander";
import {
  type Estimate,
  formatUsd,
  InvalidInputError,
  isEvoLinkError,
  QuoteError,
  type Task,
} from "evolink-sdk";
import { UsageError } from "./files.js";

export const EXIT = { failed: 1, usage: 2, price: 3, unfinished: 4 };

export const EXIT_HELP = `
Exit codes:
  1  the service refused, or the task failed
  2  bad arguments or input
  3  the price is unknown, or is not the one that was approved
  4  unfinished, and possibly charged: run \`resume <id>\`, never \`generate\` under a new id`;

const wantsJson = process.argv.includes("--json");

export function print(data: unknown, ...lines: string[]): void {
  clearProgress();
  console.log(wantsJson ? JSON.stringify(data) : lines.join("\n"));
}

export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}

export function describeTask({ id, status, model, cost, error }: Task): string {
  return [id, status, model, cost && formatUsd(cost), error?.message].filter(Boolean).join("  ");
}

export function describeEstimate(estimate: Estimate): string {
  if (estimate.status === "no_price") return `No price. ${estimate.reason}`;
  if (!estimate.total_known)
    return `The total is unknown. ${Object.values(estimate.usage_help).join(" ")}`;
  const kind = estimate.status === "token_billed" ? "Reference price" : "Price";
  return `${kind}: ${formatUsd(estimate.total)} (${estimate.total.credits} credits) on ${estimate.model}`;
}

/** Prints an error, and gives the exit code for it. */
export function report(error: unknown): number {
  clearProgress();
  if (error instanceof CommanderError) return error.exitCode && EXIT.usage;
  if (!isEvoLinkError(error) && !(error instanceof UsageError)) throw error;
  const data = isEvoLinkError(error)
    ? error.toJSON()
    : { code: "usage", message: error.message, next_step: "" };
  if (wantsJson) console.log(JSON.stringify({ error: data }));
  else console.error(`${data.message}\n${data.next_step}`.trim());

  if (error instanceof UsageError || error instanceof InvalidInputError) return EXIT.usage;
  if (error instanceof QuoteError) return EXIT.price;
  return error.charge === "none" || error.retry === "new_id" ? EXIT.failed : EXIT.unfinished;
}

function clearProgress(): void {
  showProgress("");
}
