import type {
  FormField,
  PublicErrorCode,
  PublicFile,
  PublicJob,
  PublicPrice,
} from "../core/public.js";
import type { ClientError, Connection } from "./call.js";
import { connect, fromHost, refusal } from "./call.js";
import { createIds } from "./job-ids.js";

/** How to set up a client. */
export interface ClientOptions extends Connection {
  /** Keeps a purchase's id across reloads and tabs. Default: `localStorage`. */
  storage?: {
    /** The text under a key, or `null`. */
    getItem: (key: string) => string | null;
    /** Keeps text under a key. */
    setItem: (key: string, value: string) => void;
  };
}

/** For an offer of many steps. */
export interface ReuseOptions {
  /** One of this user's jobs that has ended. Its steps are taken over where nothing about them has changed. */
  reuse?: string;
  /** Steps to buy again all the same, with all that follows from them. */
  redo?: readonly string[];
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
    input: Partial<Inputs[Offer]>,
    options?: ReuseOptions,
  ) => Promise<PublicPrice>;
  /** Uploads a file. Its `file_id` stands for it in an input. */
  upload: (file: Blob) => Promise<PublicFile>;
  /**
   * **Paid.** Starts a job, unless its price is above `price`. Without `id`, a double click, a lost
   * answer, a reload or a second tab buys once. It buys nothing if another user has signed in since the last answer.
   */
  start: <Offer extends keyof Inputs & string>(
    offer: Offer,
    input: Inputs[Offer],
    options?: ReuseOptions & { id?: string; price?: number | null },
  ) => Promise<PublicJob<Offer>>;
  /** Yields a job whenever it changes, until it has ended or `signal` fires. It outlasts an outage. */
  watch: (
    id: string,
    options?: { signal?: AbortSignal },
  ) => AsyncGenerator<PublicJob<keyof Inputs & string>, void>;
  /** One of this user's jobs, or `null`. */
  get: (id: string) => Promise<PublicJob<keyof Inputs & string> | null>;
  /** Deletes a job that has finished, with its files. False if there is no such job. */
  delete: (id: string) => Promise<boolean>;
  /** This user's jobs, newest first, 20 at a time. */
  list: (params?: {
    cursor?: string | null;
  }) => Promise<{ jobs: PublicJob<keyof Inputs & string>[]; next_cursor: string | null }>;
}

const POLL_MS = { first: 1000, growth: 1.25, longest: 5000 };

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
  let uploads = new WeakMap<Blob, Promise<PublicFile>>();
  // A file_id is one user's own.
  const call = connect(options, () => {
    uploads = new WeakMap();
  });

  const upload = (file: Blob, query = ""): Promise<PublicFile> =>
    call<PublicFile>(`upload${query}`, "file_id", file).catch(async (error: ClientError) => {
      // A file that has changed since it was chosen fails a request as the network would.
      const isGone =
        is("unavailable", error) &&
        (await new Response(file.slice(0, 1)).text().then(() => false, Boolean));
      const message = "The file has changed or gone. Choose it again.";
      throw isGone ? refusal("invalid_input", message, [{ field: "file", message }]) : error;
    });
  /** Members are sorted, so that the same input is the same text. A chooser that was left blank gives an empty file. */
  const withFileIds = async (value: unknown, offer: string, field: string): Promise<unknown> => {
    const isGiven = (one: unknown): boolean => !(one instanceof Blob && one.size === 0);
    if (Array.isArray(value))
      return Promise.all(value.filter(isGiven).map((item) => withFileIds(item, offer, field)));
    if (value instanceof Blob) {
      const uploading = uploads.get(value) ?? upload(value, toQuery({ offer, field }));
      uploads.set(value, uploading);
      return uploading.then(
        ({ file_id }) => file_id,
        (error: ClientError) => {
          uploads.delete(value);
          throw Object.assign(error, {
            problems: error.problems.map((problem) => ({ ...problem, field })),
          });
        },
      );
    }
    if (typeof value !== "object" || !value || "toJSON" in value) return value;
    const entries = Object.entries(value)
      .filter(([, member]) => isGiven(member))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(
      await Promise.all(
        entries.map(async ([name, member]) => [
          name,
          await withFileIds(member, offer, field ? `${field}.${name}` : name),
        ]),
      ),
    );
  };
  const read = (id: string): Promise<PublicJob> => call(`job${toQuery({ id })}`, "state");

  const client: Client = {
    form: (offer) => call(`form${toQuery({ offer })}`, "fields"),
    price: (offer, given, { reuse, redo } = {}) =>
      withFileIds(given, offer, "").then(
        (input) => call("price", "problems", { offer, input, reuse, redo }),
        (error: ClientError) =>
          is("invalid_input", error)
            ? { price: null, problems: error.problems }
            : Promise.reject(error),
      ),
    upload: (file) => upload(file),
    async start(offer, given, { id, price, reuse, redo } = {}) {
      const input = await withFileIds(given, offer, "");
      const send = (jobId: string): Promise<PublicJob<typeof offer>> =>
        call("start", "state", { id: jobId, offer, input, price, reuse, redo });
      if (id !== undefined) return send(id);
      const purchase = JSON.stringify([
        options.baseUrl,
        offer,
        input,
        ...((reuse ?? redo) ? [reuse, redo] : []),
      ]);
      try {
        const job = await send(ids.take(purchase));
        ids.answered(purchase);
        return job;
      } catch (error) {
        // None of these tells whether an earlier try has bought it.
        if (!is("unavailable", error) && !is("unauthorized", error) && !fromHost.has(Object(error)))
          ids.answered(purchase);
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
        const job = await read(id).catch(nullIf("unavailable", "limit_reached"));
        if (job && JSON.stringify(job) !== shown && !signal?.aborted) {
          shown = JSON.stringify(job);
          yield job;
        }
        if (job && job.state !== "queued" && job.state !== "running") return;
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    },
    get: (id) => read(id).catch(nullIf("not_found")),
    delete: async (id) => (await call<{ deleted: boolean }>("delete", "deleted", { id })).deleted,
    list: ({ cursor } = {}) => call(`jobs${cursor ? toQuery({ cursor }) : ""}`, "jobs"),
  };
  return client as unknown as Client<OfferInputs<Handler>>;
}

function is(code: PublicErrorCode, error: unknown): boolean {
  return (error as ClientError).code === code;
}

function nullIf(...codes: PublicErrorCode[]): (error: unknown) => null {
  return (error) => {
    if (codes.some((code) => is(code, error))) return null;
    throw error;
  };
}

function toQuery(query: Record<string, string>): string {
  return `?${new URLSearchParams(query)}`;
}
