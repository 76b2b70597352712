import type {
  FieldProblem,
  FormField,
  PublicErrorCode,
  PublicFile,
  PublicJob,
  PublicPrice,
} from "../core/public.js";
import { createIds } from "./job-ids.js";

/** How to set up a client. */
export interface ClientOptions {
  /** The handler's `basePath`. */
  baseUrl: string;
  /** Default: the global one. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Sent with every request, such as for signing in. */
  headers?:
    | RequestInit["headers"]
    | (() => RequestInit["headers"] | Promise<RequestInit["headers"]>);
  /** Keeps a purchase's id across a reload. Default: `sessionStorage`. */
  storage?: {
    /** The text under a key, or `null`. */
    getItem: (key: string) => string | null;
    /** Keeps text under a key. */
    setItem: (key: string, value: string) => void;
  };
}

/** What every call throws. */
export interface ClientError extends Error {
  /** Branch on this. */
  code: PublicErrorCode;
  /** The fields at fault, if any. */
  problems: FieldProblem[];
}

/** The input of each offer of a handler, by name. */
export type OfferInputs<Handler> = Handler extends { inputs?: infer Inputs extends object }
  ? Inputs
  : Record<string, Record<string, unknown>>;

/** What a signed-in user can do. */
export interface Client<Inputs = OfferInputs<unknown>> {
  /** The fields of an offer, in its order. */
  form: (offer: keyof Inputs & string) => Promise<{ fields: FormField[] }>;
  /** The price of a form as it stands. Files in it are uploaded first, each only once. */
  price: <Offer extends keyof Inputs & string>(
    offer: Offer,
    input: Inputs[Offer],
  ) => Promise<PublicPrice>;
  /** Uploads a file. Its `file_id` stands for it in an input. */
  upload: (file: Blob) => Promise<PublicFile>;
  /**
   * **Paid.** Starts a job, unless its price is above `price`. Without `id`, a double click, a lost
   * answer or a reload buys once.
   */
  start: <Offer extends keyof Inputs & string>(
    offer: Offer,
    input: Inputs[Offer],
    options?: { id?: string; price?: number | null },
  ) => Promise<PublicJob<Offer>>;
  /** Yields a job whenever it changes, until it has ended or `signal` fires. It outlasts an outage. */
  watch: (
    id: string,
    options?: { signal?: AbortSignal },
  ) => AsyncGenerator<PublicJob<keyof Inputs & string>, void>;
  /** One of this user's jobs, or `null`. */
  get: (id: string) => Promise<PublicJob<keyof Inputs & string> | null>;
  /** This user's jobs, newest first, 20 at a time. */
  list: (params?: {
    cursor?: string | null;
  }) => Promise<{ jobs: PublicJob<keyof Inputs & string>[]; next_cursor: string | null }>;
}

const POLL_MS = { first: 1000, growth: 1.25, longest: 5000 };
/** A read that takes longer is given up, so that a watch can try again. */
const READ_MS = 45_000;
/** For an answer that is not the handler's own, such as a proxy's. */
const BY_STATUS: Record<number, PublicErrorCode> = { 401: "unauthorized", 413: "file_too_large" };

/**
 * Makes a client. Given the handler's type, it types the offers' names and inputs.
 *
 * @example
 * ```ts
 * const api = createClient({ baseUrl: "/api/media" });
 * const { id } = await api.start("picture", { prompt: "a paper lighthouse" });
 * for await (const job of api.watch(id)) console.log(job.state, job.results);
 * ```
 */
export function createClient<Handler = unknown>(
  options: ClientOptions,
): Client<OfferInputs<Handler>> {
  const ids = createIds(options.storage);
  const uploads = new WeakMap<Blob, Promise<PublicFile>>();

  async function call<T>(route: string, body?: object): Promise<T> {
    const headers = new Headers(
      typeof options.headers === "function" ? await options.headers() : options.headers,
    );
    headers.set("x-evolink-client", "1");
    if (body)
      headers.set(
        "content-type",
        body instanceof Blob ? "application/octet-stream" : "application/json",
      );
    const init = body
      ? { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) }
      : { signal: AbortSignal.timeout(READ_MS) };
    const send = options.fetch ?? fetch;
    const response = await send(`${options.baseUrl.replace(/\/+$/, "")}/${route}`, {
      ...init,
      headers,
    }).catch(() => undefined);
    const json = await response?.json().catch(() => undefined);
    if (response?.ok && json) return json;
    const fallback = {
      code: BY_STATUS[response?.status ?? 0] ?? "unavailable",
      message: "The server gave no usable answer.",
      problems: [],
    };
    const { message, ...fields } = json?.error?.problems ? json.error : fallback;
    throw Object.assign(new Error(message), fields);
  }

  const upload = (file: Blob): Promise<PublicFile> => call("upload", file);
  const toFileId = async (value: unknown): Promise<unknown> => {
    if (Array.isArray(value)) return Promise.all(value.map(toFileId));
    if (!(value instanceof Blob)) return value;
    const uploading = uploads.get(value) ?? upload(value);
    uploads.set(value, uploading);
    uploading.catch(() => uploads.delete(value));
    return (await uploading).file_id;
  };
  /** Sorted, so that the same input is the same text. */
  const withFileIds = async (input: object): Promise<object> => {
    const entries = Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(
      await Promise.all(entries.map(async ([name, value]) => [name, await toFileId(value)])),
    );
  };
  const read = (id: string): Promise<PublicJob> => call(`job?${new URLSearchParams({ id })}`);

  const client: Client = {
    form: (offer) => call(`form?${new URLSearchParams({ offer })}`),
    price: async (offer, input) => call("price", { offer, input: await withFileIds(input) }),
    upload,
    async start(offer, given, { id, price } = {}) {
      const input = await withFileIds(given);
      if (id !== undefined) return call("start", { id, offer, input, price });
      const purchase = JSON.stringify([options.baseUrl, offer, input]);
      try {
        const job = await call<PublicJob<typeof offer>>("start", {
          id: ids.take(purchase),
          offer,
          input,
          price,
        });
        ids.answered(purchase);
        return job;
      } catch (error) {
        // Neither of these tells whether an earlier try has bought it.
        if (!is("unavailable", error) && !is("unauthorized", error)) ids.answered(purchase);
        throw error;
      }
    },
    async *watch(id, { signal } = {}) {
      let shown = "";
      for (
        let pause = POLL_MS.first;
        !signal?.aborted;
        pause = Math.min(pause * POLL_MS.growth, POLL_MS.longest)
      ) {
        const job = await read(id).catch(nullIf("unavailable"));
        if (job && JSON.stringify(job) !== shown && !signal?.aborted) {
          shown = JSON.stringify(job);
          yield job;
        }
        if (job && job.state !== "queued" && job.state !== "running") return;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    },
    get: (id) => read(id).catch(nullIf("not_found")),
    list: ({ cursor } = {}) => call(cursor ? `jobs?${new URLSearchParams({ cursor })}` : "jobs"),
  };
  return client as unknown as Client<OfferInputs<Handler>>;
}

function is(code: PublicErrorCode, error: unknown): boolean {
  return (error as ClientError).code === code;
}

function nullIf(code: PublicErrorCode): (error: unknown) => null {
  return (error) => {
    if (is(code, error)) return null;
    throw error;
  };
}
