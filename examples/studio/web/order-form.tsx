import type { ClientError, FormField, PublicPrice } from "evolink-sdk/browser";
import { type ReactNode, type SubmitEvent, useEffect, useState } from "react";
import { api, inCredits, type Job, OFFERS, type Offer } from "./api.js";
import { Field } from "./field.js";

/** A form as it stands. `preview` shows a result that is used as its file. */
export interface Draft {
  offer: Offer;
  input: Record<string, unknown>;
  preview?: string;
}

interface Props {
  draft: Draft;
  credits: number;
  onChange: (draft: Draft) => void;
  onStarted: (job: Job) => void;
  onTopUp: () => void;
}

const TYPING_MS = 250;
const RETRY_MS = 3000;
const ADVICE: Partial<Record<ClientError["code"], string>> = {
  unavailable: "No answer came. Press Make again: you will not pay twice.",
  price_changed:
    "The price has risen, so nothing was bought. Check the new one, and press Make again.",
};

export function OrderForm({ draft, credits, onChange, onStarted, onTopUp }: Props): ReactNode {
  const { offer, input } = draft;
  const [fields, setFields] = useState<FormField[]>([]);
  const [quote, setQuote] = useState<PublicPrice>({ price: null, problems: [] });
  const [notice, setNotice] = useState("");
  const [isBuying, setBuying] = useState(false);

  useEffect(() => {
    let isCurrent = true;
    const ask = async () => {
      try {
        const [form, found] = await Promise.all([
          api.form(offer),
          api.price(offer, input).catch(toProblem),
        ]);
        if (!isCurrent) return;
        setFields(form.fields);
        setQuote(found);
      } catch {
        if (isCurrent) timer = setTimeout(ask, RETRY_MS);
      }
    };
    let timer = setTimeout(ask, Object.keys(input).length > 0 ? TYPING_MS : 0);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [offer, input]);

  const { price, problems } = quote;
  const buy = async (event: SubmitEvent) => {
    event.preventDefault();
    if (price === null) return;
    setNotice("");
    setBuying(true);
    try {
      // The server refuses a price above the one that is shown here.
      onStarted(await api.start(offer, input, { price }));
    } catch (thrown) {
      const error = thrown as ClientError;
      setNotice(ADVICE[error.code] ?? (error.problems?.length ? "" : error.message));
      if (error.code === "invalid_input") setQuote({ price, problems: error.problems });
      if (error.code === "price_changed") onChange({ ...draft, input: { ...input } });
    }
    setBuying(false);
  };
  const strays = problems.filter(({ field }) => !fields.some(({ name }) => name === field));

  return (
    <form onSubmit={buy}>
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          words={OFFERS[offer]}
          value={input[field.name]}
          preview={draft.preview}
          problem={problems.find((problem) => problem.field === field.name)?.message}
          onChange={(value) => onChange({ ...draft, input: { ...input, [field.name]: value } })}
        />
      ))}
      <p className="problem" role="alert">
        {[notice, ...strays.map(({ message }) => message)].join(" ").trim()}
      </p>
      {price !== null && price > credits && (
        <p className="short">
          This costs {inCredits(price)}, and you have {credits}.
          <button type="button" onClick={onTopUp}>
            Top up to go on
          </button>
        </p>
      )}
      <button
        className="primary"
        type="submit"
        aria-busy={isBuying}
        disabled={price === null || price > credits}
      >
        Make {offer}
        <span aria-live="polite">{price !== null && inCredits(price)}</span>
      </button>
    </form>
  );
}

/** A file that is refused is a problem of the form. Only an outage is worth asking again. */
function toProblem(error: ClientError): PublicPrice {
  if (error.code === "unavailable") throw error;
  return { price: null, problems: [{ field: "input", message: error.message }] };
}
