import { CommanderError } from "commander";
import {
  type Estimate,
  formatUsd,
  InvalidInputError,
  isEvoLinkError,
  QuoteError,
  type Task,
  TaskFailedError,
} from "evolink-sdk";
import { describeEstimate } from "evolink-sdk/tools";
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

export function describeTask({
  id,
  status,
  model,
  cost,
  error,
  results,
  result_data,
}: Task): string {
  // A voice or a persona is only here.
  const data =
    status === "completed" && results.length === 0 && result_data && JSON.stringify(result_data);
  return [id, status, model, cost && formatUsd(cost), error?.message, data]
    .filter(Boolean)
    .join("  ");
}

export function showEstimate(
  given: Estimate,
  content: Parameters<typeof describeEstimate>[1],
): string[] {
  const estimate = inFlagWords(given);
  return [...describeEstimate(estimate, content), ...estimate.warnings];
}

/** A person at a terminal has flags where a program has fields. */
const FLAG_WORDS: [RegExp, string][] = [
  [/,? or give the client a probe from evolink-sdk\/media/g, ""],
  [/\bpricing_parameters\.(\w+)/g, `--pricing-parameters '{"$1":…}'`],
  [/ For a file on disk, (pass|use) fileFromPath(\(path\))?\./g, ""],
  [/\b(pricing_parameters|media_seconds|skip_estimate)\b/g, "--$1"],
  [/--(\w+)_(\w+)/g, "--$1-$2"],
  [/\bmax_cost_usd\b/g, "--max-cost"],
  [/\bpricing_quote\b/g, "--quote"],
  [/\bclient_request_id\b/g, "--id"],
  [/\bmodels\.search\b/g, "`models search`"],
  [/\btasks\.list\b/g, "`tasks`"],
  [/, then record what you find with tasks\.resolve/g, ""],
  [
    /source: The probe's allowUrl does not allow this link/g,
    "Only local files and EvoLink's own links are measured, and this is",
  ],
  [/, or pass apiKey/g, ", or run `login`"],
  [/^Sign in again\./, "Run `login` again."],
  [/, or give each account an accountId/g, ", or choose another --id"],
];

/** The same data, whose messages name flags and not the SDK's fields. */
export function inFlagWords<T extends object>(data: T): T {
  const reword = (value: unknown): unknown => {
    if (typeof value === "string")
      return FLAG_WORDS.reduce((text, [words, flag]) => text.replace(words, flag), value);
    if (Array.isArray(value)) return value.map(reword);
    return Object.fromEntries(
      Object.entries(Object(value)).map(([name, member]) => [name, reword(member)]),
    );
  };
  const texts = Object.entries(data).filter(([name]) =>
    /^(message|next_step|reason|usage_help|warnings)$/.test(name),
  );
  return { ...data, ...Object.fromEntries(texts.map(([name, value]) => [name, reword(value)])) };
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
  if (!isEvoLinkError(error) && !(error instanceof UsageError)) {
    if (!settings.hasBought) throw error;
    return report(new UsageError(String(error)));
  }
  const data = isEvoLinkError(error)
    ? inFlagWords(error.toJSON())
    : { code: "usage", message: error.message, next_step: "" };
  if (settings.json) console.log(JSON.stringify({ error: data }));
  else tell(`${data.message}\n${data.next_step}`.trim());

  if (settings.hasBought && !(error instanceof TaskFailedError)) return EXIT.unfinished;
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
