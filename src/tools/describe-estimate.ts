import { formatUsd } from "../core/money.js";
import { PENDING_FILE } from "../files/media-file.js";
import type { Estimate, ItemEstimate } from "../pricing/engine/estimate.js";

/** How much of each input of a batch is shown, and of a value that is no text for people, such as a data URL. */
const SHOWN = { batchInput: 160, data: 40 };

/**
 * All that a person should see of a price before they approve it, as lines of text. With `content`,
 * that includes the final input, or each input of a batch with its own price.
 *
 * @example
 * ```ts
 * const input = { prompt: "a cup" };
 * const estimate = await evolink.pricing.estimate({ model: "z-image-turbo", input });
 * console.log(describeEstimate(estimate, { input }).join("\n"));
 * ```
 */
export function describeEstimate(
  estimate: Estimate,
  content: {
    input?: object;
    inputs?: readonly object[];
    labels?: readonly (string | number)[];
  } = {},
): string[] {
  const { search_charges = [], defaults_applied, effective_input, items = [] } = estimate;
  const { input, inputs, labels } = content;
  const rows = (inputs ?? []).map((one, index) => {
    const item = items[index];
    const text = showInput(item?.effective_input ?? one);
    const cut = text.length > SHOWN.batchInput ? `${text.slice(0, SHOWN.batchInput)}…` : text;
    return `${labels?.[index] ?? index + 1}. ${item ? priceOf(item) : "no price"}  ${cut}`;
  });
  const searches = search_charges.map(
    ({ role, unit_price }) =>
      `Each ${role} costs ${formatUsd(unit_price)} more; their number cannot be limited.`,
  );
  return [
    ...(input ? [`Input of one task: ${showInput(effective_input ?? input)}`] : []),
    ...rows,
    `Model: ${estimate.model}. Tasks: ${estimate.items?.length ?? inputs?.length ?? 1}.`,
    ...describePrice(estimate),
    ...searches,
    ...(defaults_applied ? [`It will run with ${JSON.stringify(defaults_applied)}.`] : []),
  ];
}

/** The CLI prints these lines too, and scripts may read how they begin. */
function describePrice(estimate: Estimate): string[] {
  if (estimate.status === "no_price")
    return [`No price. ${estimate.reason}`, "That does not make it free."];
  if (!estimate.total_known) {
    const known =
      estimate.status === "partial"
        ? ` The known part is ${formatUsd(estimate.subtotal)}, which is no upper bound.`
        : "";
    return [
      `The total is unknown.${known}`,
      ...Object.entries(estimate.usage_help).map(([name, help]) => `${name}: ${help}`),
    ];
  }
  const amount = `${formatUsd(estimate.total)} (${estimate.total.credits} credits) on ${estimate.model}`;
  if (estimate.status === "estimated") return [`Price: ${amount}`];
  const byResolution = estimate.reference_usage.input_resolution_prices ?? [];
  return [
    `Reference price: ${amount}`,
    "It is billed by the tokens really used, which may be more.",
    ...byResolution.map(
      ({ input_resolution, total }) => `With a ${input_resolution} input: ${formatUsd(total)}.`,
    ),
  ];
}

function priceOf({ total, subtotal }: ItemEstimate): string {
  if (total) return formatUsd(total);
  return subtotal ? `${formatUsd(subtotal)} and more` : "unknown";
}

function showInput(input: object): string {
  return JSON.stringify(input, (_name, value) => {
    if (value instanceof Blob || ArrayBuffer.isView(value) || value instanceof ArrayBuffer)
      return "(a file)";
    if (typeof value !== "string") return value;
    if (value.startsWith(PENDING_FILE)) return "(a file)";
    return value.startsWith("data:") ? `${value.slice(0, SHOWN.data)}…` : value;
  });
}
