import { CommanderError } from "commander";
import {
  type Estimate,
  formatUsd,
  InvalidInputError,
  isEvoLinkError,
  QuoteError,
  type Task,
} from "evolink-sdk";
import { Declined, UsageError } from "./read-json.js";
import { settings } from "./settings.js";

export const EXIT = { failed: 1, usage: 2, price: 3, unfinished: 4 };

export const EXIT_HELP = `
Exit codes:
  1  the service refused, or the task failed
  2  bad arguments or input
  3  the price is unknown, or is not the one that was approved
  4  unfinished, and possibly charged: run \`resume <id>\`, never \`generate\` under a new id`;

export function print(data: unknown, ...lines: string[]): void {
  clearProgress();
  console.log(settings.json ? JSON.stringify(data) : printable(lines));
}

/** Says something that is not the command's result. */
export function tell(...lines: string[]): void {
  clearProgress();
  console.error(printable(lines));
}

export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${printable([text])}`);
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
  if (error instanceof CommanderError) {
    if (settings.json && error.exitCode)
      console.log(JSON.stringify({ error: { code: "usage", message: error.message } }));
    return error.exitCode && EXIT.usage;
  }
  // The system refuses a path or a port that the user has named.
  if (error instanceof Error && "syscall" in error) return report(new UsageError(error.message));
  if (!isEvoLinkError(error) && !(error instanceof UsageError)) throw error;
  const data = isEvoLinkError(error)
    ? error.toJSON()
    : { code: "usage", message: error.message, next_step: "" };
  if (settings.json) console.log(JSON.stringify({ error: data }));
  else tell(`${data.message}\n${data.next_step}`.trim());

  if (error instanceof Declined) return EXIT.price;
  if (error instanceof UsageError || error instanceof InvalidInputError) return EXIT.usage;
  if (error instanceof QuoteError) return EXIT.price;
  return error.charge === "none" || error.retry === "new_id" ? EXIT.failed : EXIT.unfinished;
}

/** Text from the service or from a file must not steer the terminal. */
function printable(lines: string[]): string {
  return lines.join("\n").replace(/[^\P{Cc}\n\t]/gu, " ");
}

function clearProgress(): void {
  showProgress("");
}
