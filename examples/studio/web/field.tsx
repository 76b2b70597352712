// Draws whatever field `api.form` describes.
import type { FormField } from "evolink-sdk/browser";
import { type ReactNode, useEffect, useId, useState } from "react";

interface Props {
  field: FormField;
  words: { promptLabel: string; example: string };
  value: unknown;
  preview?: string;
  problem?: string;
  onChange: (value: unknown) => void;
}

const LABELS: Record<string, string> = {
  aspect_ratio: "Shape",
  image_start: "First frame",
  duration: "Seconds",
  speech_rate: "Speed",
};

export function Field(props: Props): ReactNode {
  const { field, words, problem } = props;
  const id = useId();
  const label = field.name === "prompt" ? words.promptLabel : (LABELS[field.name] ?? field.name);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Control {...props} id={id} />
      <span id={`${id}-problem`} className="problem">
        {problem}
      </span>
    </div>
  );
}

function Control(props: Props & { id: string }): ReactNode {
  const { id, field, words, value = field.default, problem, onChange } = props;
  const shared = { id, "aria-invalid": Boolean(problem), "aria-describedby": `${id}-problem` };
  switch (field.control) {
    case "text":
      return (
        <textarea
          {...shared}
          rows={3}
          required={field.required}
          maxLength={field.max}
          placeholder={words.example}
          value={String(value ?? "")}
          onChange={({ target }) => onChange(target.value || undefined)}
        />
      );
    case "number":
      return (
        <input
          {...shared}
          type="number"
          step="any"
          min={field.min}
          max={field.max}
          placeholder={String(field.default ?? "")}
          value={String(props.value ?? "")}
          onChange={({ target }) => onChange(target.value ? target.valueAsNumber : undefined)}
        />
      );
    case "checkbox":
      return (
        <input
          {...shared}
          type="checkbox"
          checked={value === true}
          onChange={({ target }) => onChange(target.checked)}
        />
      );
    case "select":
      return (
        <select
          {...shared}
          value={String(value ?? "")}
          onChange={({ target }) =>
            onChange(field.options?.find((option) => String(option) === target.value))
          }
        >
          {field.default === undefined && <option value="">Automatic</option>}
          {field.options?.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      );
    default:
      return <DropZone {...props} />;
  }
}

function DropZone({ id, field, value, preview, onChange }: Props & { id: string }): ReactNode {
  const [isOver, setOver] = useState(false);
  const [local, setLocal] = useState<string>();
  const [first] = [value].flat();
  useEffect(() => {
    if (!(first instanceof Blob)) return;
    const url = URL.createObjectURL(first);
    setLocal(url);
    return () => URL.revokeObjectURL(url);
  }, [first]);
  const take = (files: FileList | null) => {
    if (files?.length) onChange(field.control === "files" ? [...files] : files[0]);
  };
  const shown = first instanceof Blob ? local : first && preview;
  return (
    <label
      className={isOver ? "drop over" : "drop"}
      onDragLeave={() => setOver(false)}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        take(event.dataTransfer.files);
      }}
    >
      {shown ? <img src={String(shown)} alt="" /> : null}
      <span className="quiet">
        {first ? "Drop or choose another" : "Drop a picture here, or choose one"}
      </span>
      <input
        id={id}
        type="file"
        accept={field.accept}
        multiple={field.control === "files"}
        aria-describedby={`${id}-problem`}
        onChange={({ target }) => take(target.files)}
      />
    </label>
  );
}
