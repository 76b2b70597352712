// What the handler and the browser's client say to each other. It holds only types.

/** One input of a form. */
export interface FormField {
  /** Its name in the input. A nested one has dots. */
  name: string;
  /** What to draw. */
  control: "text" | "number" | "select" | "checkbox" | "file" | "files";
  /** It must be given. */
  required: boolean;
  /** What is used if it is left out. */
  default?: string | number | boolean;
  /** The values of a `select`. */
  options?: (string | number)[];
  /** The least number, characters or files. */
  min?: number;
  /** The greatest number, characters or files. */
  max?: number;
  /** MIME types, joined by commas. */
  accept?: string;
}

/** What is wrong with one field. */
export interface FieldProblem {
  /** Its name, or `input` where no one field is at fault. */
  field: string;
  /** Fit to show. */
  message: string;
}

/** The price of a form as it stands. */
export interface PublicPrice {
  /** In the app's own unit; `null` if it is not known yet, or the app shows none. */
  price: number | null;
  /** A field that is missing from a form is not among them. */
  problems: FieldProblem[];
}

/** A file that a user has uploaded. What was not measured is `null`. */
export interface PublicFile {
  /** Stands for it in an input. */
  file_id: string;
  /** By its bytes. */
  mime_type: string;
  /** The length of a sound or video. */
  seconds: number | null;
  /** In pixels. */
  width: number | null;
  /** In pixels. */
  height: number | null;
}

/** One file that a job has made. */
export interface PublicResult {
  /** For a private file, an address of the handler's, which only its owner can open. */
  url: string;
  /** `image`, `video` or `audio`. */
  kind: string;
  /** Stands for it in another input. */
  file_id: string;
}

/** A job as its user sees it. */
export interface PublicJob<Offer extends string = string> {
  /** As the browser gave or made it. */
  id: string;
  /** What was bought. */
  offer: Offer;
  /** The last three are final. */
  state: "queued" | "running" | "completed" | "failed" | "cancelled";
  /** As the browser gave it. */
  input: Record<string, unknown>;
  /** In the app's own unit; `null` if the app shows none. */
  price: number | null;
  /** 0 to 100, if known. */
  progress: number | null;
  /** Empty until it has completed. */
  results: PublicResult[];
  /** By name, for an offer of many steps. They show their results once the whole job has completed. */
  steps: Record<
    string,
    { state: PublicJob["state"] | "waiting" | "skipped"; results: PublicResult[] }
  > | null;
  /** A `JobRefusal`'s own, or `limit_reached`, `content_policy_violation` or `task_failed`. */
  error: { code: string; message: string } | null;
  /** Unix seconds. */
  created_at: number;
}

/** Why a call was refused. After `unavailable` it may have taken effect, and is safe to repeat. */
export type PublicErrorCode =
  | "unauthorized"
  | "not_found"
  | "invalid_input"
  | "price_changed"
  | "idempotency_conflict"
  | "job_open"
  | "limit_reached"
  | "file_too_large"
  | "unavailable";
