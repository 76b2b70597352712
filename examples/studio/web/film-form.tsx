import type { FormField } from "evolink-sdk/browser";
import type { ReactNode } from "react";
import type { Film } from "../server/film.js";
import { BuyButton, usePurchase } from "./buy.js";
import { Field } from "./field.js";
import { type FormProps, OtherProblems } from "./order-form.js";
import { OFFERS } from "./words.js";

const { promptLabel, example } = OFFERS.film;
const SHOTS = [
  "It wakes in the forest",
  "It crosses the desert",
  "It rests at dusk",
  "It gets home by night",
];

const textField = (name: string): FormField => ({
  name,
  control: "text",
  required: true,
  max: 1000,
});

export function FilmForm({ draft, onChange, onStarted }: FormProps): ReactNode {
  const { character = "", shots = ["", ""] } = draft.input as Partial<Film>;
  const change = (changes: Partial<Film>) =>
    onChange({ ...draft, input: { character, shots, ...changes } });
  // Its price depends only on the number of shots, so it is known before anything is typed.
  const sample = { ...draft, input: { character: example, shots: SHOTS.slice(0, shots.length) } };
  const purchase = usePurchase(draft, onStarted, sample);
  const fields = ["character", ...shots.map((_, index) => `shots.${index}`)].map(textField);
  return (
    <div className="form">
      {fields.map((field, at) => (
        <Field
          key={field.name}
          field={field}
          label={at === 0 ? promptLabel : `Shot ${at}`}
          example={[example, ...SHOTS][at]}
          value={[character, ...shots][at]}
          problems={purchase.problems}
          onChange={(text = "") =>
            change(at === 0 ? { character: `${text}` } : { shots: shots.with(at - 1, `${text}`) })
          }
        />
      ))}
      <div className="row">
        <button
          type="button"
          disabled={shots.length === SHOTS.length}
          onClick={() => change({ shots: [...shots, ""] })}
        >
          Add a shot
        </button>
        <button
          type="button"
          disabled={shots.length === 1}
          onClick={() => change({ shots: shots.slice(0, -1) })}
        >
          Drop the last
        </button>
      </div>
      <OtherProblems problems={purchase.problems} fields={fields} />
      <BuyButton label="Make film" purchase={purchase} />
    </div>
  );
}
