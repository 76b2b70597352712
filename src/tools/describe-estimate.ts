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
    ...describePrice(estimate),
    ...searches,
    ...(defaults_applied ? [`It will run with ${JSON.stringify(defaults_applied)}.`] : []),
  ];
}

function describePrice(estimate: Estimate): string[] {
  const { model, items } = estimate;
  const subject = items ? `${items.length} ${items.length === 1 ? "task" : "tasks"} on ${model}` : model;
  if (estimate.status === "no_price")
    return [`There is no price for ${subject}, which does not make it free. ${estimate.reason}`];
  if (!estimate.total_known) {
    const known =
      estimate.status === "partial"
        ? ` The known part is ${formatUsd(estimate.subtotal)}, which is no upper bound.`
        : "";
    return [
      `The total for ${subject} is unknown.${known}`,
      ...Object.entries(estimate.usage_help).map(([name, help]) => `${name}: ${help}`),
    ];
  }
  const amount = `${formatUsd(estimate.total)} (${estimate.total.credits} credits)`;
  if (estimate.status === "estimated") return [`Estimate for ${subject}: ${amount}.`];
  const byResolution = estimate.reference_usage.input_resolution_prices ?? [];
  return [
    `Reference price for ${subject}: ${amount}. It is billed by the tokens really used, which may be more.`,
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
