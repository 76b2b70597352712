// Pricing and buying, for a form and for a shot that is redone.
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import type { ClientError, FieldProblem, ReuseOptions } from "evolink-sdk/browser";
import { type ReactNode, useContext } from "react";
import { AccountContext, useAccountAction } from "./account.js";
import { api, type Job, type Offer, REFRESH_MS, refresh } from "./api.js";
import { useSettled } from "./use-settled.js";
import { atTime, inCredits } from "./words.js";

/** Something that could be bought. `preview` shows its file, and tells one file from another. */
export interface Draft extends ReuseOptions {
  offer: Offer;
  input: Record<string, unknown>;
  preview?: string;
}

export interface Purchase {
  price: number | null;
  problems: FieldProblem[];
  notice: string;
  isBuying: boolean;
  buy: () => void;
}

const TYPING_MS = 250;
const SLOW_MS = 3000;
const ADVICE: Partial<Record<ClientError["code"], string>> = {
  unavailable: "No answer came. Press the button again: you will not pay twice.",
  price_changed: "The price has risen, so nothing was bought. Check the new one, and press again.",
};

/** `priced` is what the live price is for, where the draft itself is not whole yet. */
export function usePurchase(draft: Draft, onStarted: (job: Job) => void, priced = draft): Purchase {
  const { user } = useContext(AccountContext);
  const key = JSON.stringify(priced);
  const quote = useQuery({
    queryKey: ["price", user, key],
    queryFn: () => api.price(priced.offer, priced.input, priced).catch(toProblem),
    enabled: useSettled(key, TYPING_MS) === key,
    placeholderData: keepPreviousData,
    retry: true,
    retryDelay: REFRESH_MS,
  });
  const { price = null, problems = [] } = quote.data ?? {};
  const start = useMutation<Job, ClientError, Draft>({
    // The server refuses a price above the one that is shown here.
    mutationFn: ({ offer, input, reuse, redo }) =>
      api.start(offer, input as never, { price, reuse, redo }),
    onSuccess: onStarted,
    onError: () => void quote.refetch(),
    // It counts as being sent until the gallery has it, so that a second tap is not a second purchase.
    onSettled: (job) => (job ? refresh() : void refresh()),
  });
  const isWaiting = start.isPending || quote.isFetching;
  const isSlow = useSettled(isWaiting, SLOW_MS) && isWaiting;
  const error = start.variables === draft ? start.error : null;
  const advice =
    error && error.code !== "invalid_input" ? (ADVICE[error.code] ?? error.message) : "";
  return {
    price,
    problems: error?.code === "invalid_input" ? error.problems : problems,
    notice: advice || (isSlow ? "Waiting for the service, which is slow to answer…" : ""),
    isBuying: start.isPending,
    buy: () => start.isPending || start.mutate(draft),
  };
}

export function BuyButton({ label, purchase }: { label: string; purchase: Purchase }): ReactNode {
  const { price, notice, isBuying, buy } = purchase;
  const { credits, today } = useContext(AccountContext);
  const topUp = useAccountAction("top-up");
  const isShort = price !== null && price > credits;
  const isOverLimit = price !== null && price > today.left;
  return (
    <>
      <p className="problem" role="alert">
        {notice}
      </p>
      {isShort && (
        <p className="short">
          This costs {inCredits(price)}, and you have {credits}.
          <button type="button" onClick={() => topUp.mutate({})}>
            Top up to go on
          </button>
        </p>
      )}
      {isOverLimit && !isShort && (
        <p className="short">
          Today's limit is {inCredits(today.limit)}, and {today.left} are left of it. It starts
          afresh on {atTime(today.resetsAt)}, and a top-up raises it. You keep all your credits.
        </p>
      )}
      <button
        className="primary"
        type="button"
        aria-busy={isBuying}
        disabled={price === null || isShort || isOverLimit}
        onClick={buy}
      >
        {isBuying ? "Sending…" : label}
        <span aria-live="polite">{price !== null && inCredits(price)}</span>
      </button>
    </>
  );
}

/** A file that is refused is a problem of the form. Only an outage is worth asking again. */
function toProblem(error: ClientError): Pick<Purchase, "price" | "problems"> {
  if (error.code === "unavailable" || error.code === "job_open") throw error;
  return { price: null, problems: [{ field: "input", message: error.message }] };
}
