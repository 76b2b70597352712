// Draws whatever field `api.form` describes.
import type { FieldProblem, FormField } from "evolink-sdk/browser";
import { type ReactNode, useId, useState } from "react";

interface Props {
  field: FormField;
  label: string;
  example?: string;
  value: unknown;
  /** The address of a picture of its file. */
  preview?: string;
  problems: FieldProblem[];
  onChange: (value: unknown, preview?: string) => void;
}

type ControlProps = Props & { id: string; isInvalid: boolean };

export function Field(props: Props): ReactNode {
  const { field, label, problems } = props;
  const id = useId();
  const { message } = problems.find((problem) => problem.field === field.name) ?? {};
  const missing = field.control === "text" ? "Write a prompt first." : "Choose one first.";
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Control {...props} id={id} isInvalid={message !== undefined} />
      <span id={`${id}-problem`} className="problem" role="alert">
        {message === "Is required." ? missing : message}
      </span>
    </div>
  );
}

function Control(props: ControlProps): ReactNode {
  const { id, field, example, value = field.default, isInvalid, onChange } = props;
  const shared = { id, "aria-invalid": isInvalid, "aria-describedby": `${id}-problem` };
  switch (field.control) {
    case "text":
      return (
        <textarea
          {...shared}
          rows={2}
          required={field.required}
          maxLength={field.max}
          placeholder={example}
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

function DropZone({ id, field, value, preview, isInvalid, onChange }: ControlProps): ReactNode {
  const [isOver, setOver] = useState(false);
  const take = (files: FileList | null) => {
    if (files?.[0])
      onChange(field.control === "files" ? [...files] : files[0], URL.createObjectURL(files[0]));
  };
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
      {preview && !isInvalid && <img src={preview} alt="" />}
      <span className="quiet">
        {value ? "Drop or choose another" : "Drop a picture here, or choose one"}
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
