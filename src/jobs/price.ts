import type { EvoLink } from "../client/client.js";
import type { AccountCall } from "../client/context.js";
import type { Money } from "../core/amounts.js";
import { invalid, QuoteError, toEvoLinkError } from "../core/errors.js";
import { formatUsd, limitInUc, sumOf, toMoney } from "../core/money.js";
import { downloadResult } from "../files/download-result.js";
import { mapInput } from "../files/input-files.js";
import type { Measured } from "../files/probe.js";
import { holdFor } from "../orders/transitions.js";
import { readRules } from "../pricing/read-rules.js";
import { parameterFor } from "../router/translate.js";
import { inStep, type Reference, referenceOf } from "./graph.js";
import type { CompletedStep } from "./parent-results.js";
import { hasFreshLinks, measureResult } from "./parent-results.js";
import type { PriceTerms, Quoted } from "./quote.js";
import { dearestOf, quoteRequest, quoteStep } from "./quote.js";
import type { Step } from "./record.js";
import type { ParsedJobRequest, ParsedStep } from "./request.js";
import { assumedName } from "./result-of.js";
import { findReusable } from "./reuse.js";

/** What a job of many steps would cost. */
export interface JobEstimate<Name extends PropertyKey = string> {
  /** `null` if the price of a step is only partly known. */
  total: Money | null;
  /** A routed step has its first model, and the estimate of its dearest. One that is reused costs nothing. */
  steps: Record<Name, { model: string; estimate: Money | null; is_reused: boolean }>;
}

export interface PricedJob {
  /** In the order in which they were given. One that is reused has no requests. */
  steps: { step: Step; quoted: Quoted[] }[];
  /** What was assumed of the results that are not made yet. */
  assumed: Record<string, Measured>;
}

/** A real clip may be up to a second longer than its duration. Where a rule has no price for that, less is added. */
const OVERSHOOTS = [1, 0.5, 0.2];

/** Checks and prices every step. It sends and uploads nothing. `user` is that of a sale. */
export async function priceJob(
  client: EvoLink,
  call: AccountCall,
  wanted: ParsedJobRequest,
  user?: string,
): Promise<PricedJob> {
  const { max_cost_usd, inOrder } = wanted;
  const terms = {
    max_cost_usd,
    hasBudgets: call.budgets.length + (wanted.budgets?.length ?? 0) > 0,
    needsTotal: user !== undefined,
  };
  const reused = await findReusable(call, wanted, user);
  const bought = inOrder.filter(({ name }) => !reused.has(name));
  // Side by side and once each, so that the steps find them in the cache.
  const models = new Set(bought.flatMap(({ model }) => referenceOf(call, model)?.id ?? []));
  if (models.size > 1)
    await Promise.allSettled(
      [...models].map((model) => readRules({ ...call, maxRetries: 0 }, { model })),
    );

  const quotes = new Map<string, Quoted[]>();
  const assumed: Record<string, Measured> = {};
  for (const step of bought) {
    const clips = new Map<string, Clip>();
    for (const one of step.references)
      clips.set(
        one.link,
        await clipOf(call, one, reused.get(one.parent), quotes.get(one.parent), wanted),
      );
    const { quoted, files } = await inStep(step.name, () =>
      quoteWithClips(client, call, step, terms, clips),
    );
    quotes.set(step.name, quoted);
    for (const [link, file] of Object.entries(files)) assumed[assumedName(step.name, link)] = file;
  }
  const steps = wanted.steps.map((step) => {
    const quoted = quotes.get(step.name) ?? [];
    return { step: reused.get(step.name) ?? toWaitingStep(step, quoted), quoted };
  });
  const hold = steps.reduce((sum, { step }) => sum + step.hold_uc, 0);
  if (max_cost_usd !== undefined && steps.length > 1 && limitInUc(max_cost_usd).lt(hold))
    throw new QuoteError(
      `max_cost_usd ${max_cost_usd} is below the ${formatUsd(toMoney(hold))} that all steps need together. Nothing was sent.`,
      {
        code: "cost_exceeds_cap",
        next_step:
          "Choose fewer or cheaper steps, or have the cap raised. jobs.estimate has the price of each.",
      },
    );
  return { steps, assumed };
}

export function toEstimate({ steps }: PricedJob): JobEstimate {
  const entries = steps.map(({ step: { name, model, estimate_uc, reused } }) => {
    return [
      name,
      { model, estimate: sumOf([estimate_uc]), is_reused: reused !== undefined },
    ] as const;
  });
  return {
    total: sumOf(steps.map(({ step }) => step.estimate_uc)),
    steps: Object.fromEntries(entries),
  };
}

/** The estimate of every step that its user has not yet paid for. */
export function unpaidEstimate({ steps }: PricedJob): Money | null {
  return sumOf(
    steps.flatMap(({ step: { reused, estimate_uc } }) =>
      reused?.is_paid ? [] : [reused ? reused.price_uc : estimate_uc],
    ),
  );
}

function toWaitingStep({ name, parents, hash }: ParsedStep, quoted: Quoted[]): Step {
  const hold_uc = Math.max(...quoted.map(({ approved }) => holdFor(approved)));
  const model = quoted[0]?.estimate.model ?? "";
  return {
    state: "waiting",
    name,
    parents,
    hash,
    try: 0,
    model,
    estimate_uc: dearestOf(quoted)?.uc ?? null,
    hold_uc,
  };
}

/** What is known of a parent's result before it is used. */
interface Clip extends Reference {
  measured?: Measured;
  duration?: number;
}

async function clipOf(
  call: AccountCall,
  reference: Reference,
  made: CompletedStep | undefined,
  quoted: Quoted[] | undefined,
  wanted: ParsedJobRequest,
): Promise<Clip> {
  if (reference.kind === "image") return reference;
  const result = made?.results[reference.index];
  if (made && result && (call.probe || made.measured)) {
    const isFresh = hasFreshLinks(made, call.clock.now());
    const source =
      isFresh || made.measured?.[reference.index]
        ? result.url
        : await (await downloadResult(call, result, { signal: call.signal })).blob();
    const measured = await measureResult(call, made, reference.index, source);
    if (measured.isProbed) return { ...reference, measured };
  }
  const parent = wanted.steps.find(({ name }) => name === reference.parent) as ParsedStep;
  const requests = quoted?.map(({ request }) => request) ?? [
    { model: made?.model, input: parent.input },
  ];
  const durations = requests.map(({ model, input = {} }) => {
    const known = referenceOf(call, model);
    const [name = "duration", schema = known?.params.duration] =
      (known && parameterFor(known, "duration")) ?? [];
    return Number(input[name] ?? schema?.default);
  });
  return durations.every((seconds) => seconds > 0)
    ? { ...reference, duration: Math.max(...durations) }
    : reference;
}

/** The step is checked with each clip at its duration, and then priced with each a little longer. */
async function quoteWithClips(
  client: EvoLink,
  call: AccountCall,
  step: ParsedStep,
  terms: PriceTerms,
  clips: Map<string, Clip>,
): Promise<{ quoted: Quoted[]; files: Record<string, Measured> }> {
  const all = [...clips.values()];
  const filesWith = (overshoot: number): Record<string, Measured> =>
    Object.fromEntries(all.map((clip) => [clip.link, assume(clip, overshoot)]));
  const callWith = (overshoot: number): AccountCall => ({
    ...call,
    knownFiles: { ...call.knownFiles, ...filesWith(overshoot) },
  });
  const unknown = all.find(
    ({ kind, measured, duration, max_seconds }) =>
      kind !== "image" && !measured && !duration && !max_seconds,
  );
  const needsLength = (): never => {
    throw invalid(
      "input",
      `Its price depends on the length of "${unknown?.parent}", which has no duration. Give its resultOf max_seconds, and the client a probe.`,
    );
  };
  if (
    !call.probe &&
    all.some(({ measured, duration, max_seconds }) => max_seconds && !measured && !duration)
  )
    throw invalid(
      "input",
      "Has max_seconds, so the client needs a probe to measure the real file.",
    );
  const quoted = await quoteStep(client, callWith(0), step, terms).catch((thrown) => {
    const error = toEvoLinkError(thrown);
    const lacksUsage =
      /^(quote_usage_required|uncheckable_)/.test(error.code) && /seconds/.test(error.message);
    return unknown && lacksUsage ? needsLength() : Promise.reject(error);
  });
  const isOpenEnded = ({ isGuessed, estimate }: Quoted): boolean =>
    isGuessed || ("missing_usage" in estimate && /seconds/.test(`${estimate.missing_usage}`));
  if (unknown && quoted.some(isOpenEnded)) needsLength();

  for (const overshoot of all.some(({ duration }) => duration) ? OVERSHOOTS : []) {
    const longer = { ...callWith(overshoot), validate: false };
    const requote = async (one: Quoted): Promise<Quoted> => {
      const input = mapInput(
        one.request.input ?? {},
        (leaf) => one.files.get(String(leaf))?.blob ?? leaf,
      );
      const { estimate, approved } = await quoteRequest(
        longer,
        { ...one.request, input },
        { ...terms, max_cost_usd: undefined },
      );
      return { ...one, estimate, approved };
    };
    const requoted = await Promise.all(quoted.map(requote)).catch((error) =>
      toEvoLinkError(error).retryable ? Promise.reject(error) : undefined,
    );
    if (requoted) return { quoted: requoted, files: filesWith(overshoot) };
  }
  return { quoted, files: filesWith(0) };
}

/** With `isProbed`, a length is held against the model's limits. */
function assume({ measured, duration, max_seconds = 0 }: Clip, overshoot: number): Measured {
  if (measured) return measured;
  if (!duration) return max_seconds ? { seconds: max_seconds, mustBeMeasured: true } : {};
  return { seconds: Math.max(duration + overshoot, max_seconds), isProbed: true };
}
