import { useQuery } from "@tanstack/react-query";
import type { FieldProblem, FormField } from "evolink-sdk/browser";
import type { ReactNode } from "react";
import { api, type Job } from "./api.js";
import { BuyButton, type Draft, usePurchase } from "./buy.js";
import { Field } from "./field.js";
import { OFFERS } from "./words.js";

export interface FormProps {
  draft: Draft;
  onChange: (draft: Draft) => void;
  onStarted: (job: Job) => void;
}

const LABELS: Record<string, string> = {
  aspect_ratio: "Shape",
  image_start: "First frame",
  duration: "Seconds",
  speech_rate: "Speed",
};

/** The form of any offer whose fields the handler describes. */
export function OrderForm({ draft, onChange, onStarted }: FormProps): ReactNode {
  const { offer, input } = draft;
  const { promptLabel, example } = OFFERS[offer];
  const form = useQuery({ queryKey: ["form", offer], queryFn: () => api.form(offer), retry: true });
  const { fields = [] } = form.data ?? {};
  const purchase = usePurchase(draft, onStarted);
  return (
    <div className="form">
      {fields.map((field) => (
        <Field
          key={field.name}
          field={field}
          label={LABELS[field.name] ?? promptLabel}
          example={example}
          value={input[field.name]}
          preview={draft.preview}
          problems={purchase.problems}
          onChange={(value, preview = draft.preview) =>
            onChange({ offer, input: { ...input, [field.name]: value }, preview })
          }
        />
      ))}
      <OtherProblems problems={purchase.problems} fields={fields} />
      <BuyButton label={`Make ${offer}`} purchase={purchase} />
    </div>
  );
}

/** Those that no field shows. */
export function OtherProblems({
  problems,
  fields,
}: {
  problems: FieldProblem[];
  fields: FormField[];
}): ReactNode {
  const others = problems.filter(({ field }) => !fields.some(({ name }) => name === field));
  return (
    <p className="problem" role="alert">
      {others.map(({ message }) => message).join(" ")}
    </p>
  );
}
