import { withinLimit } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { defined } from "../core/json.js";
import { discard } from "../http/body.js";
import type { Call } from "../http/call.js";
import { withRetries } from "../http/retry.js";
import { download, withLength } from "./download.js";
import { identifyResult } from "./result-file.js";

/** One result, for your store to keep. */
export interface StoreRequest {
  /** `<task id>-<n>.<extension>`. It is safe as a file name, and the same on every try. */
  key: string;
  /** Exactly `size` bytes. */
  body: ReadableStream<Uint8Array>;
  /** In bytes. */
  size: number;
  /** Such as `image/png`. */
  mime_type: string;
  /** That of its order. */
  metadata: Record<string, string>;
}

/** Keeps a result, and gives the public URL at which it will last. */
export type Store = (result: StoreRequest) => string | Promise<string>;

/** Where results are kept. `folderStore` in `evolink-sdk/node` is one. */
export interface ResultStore {
  /** Keeps a result. It gives a public URL or, if the store has `get`, nothing for a private file. */
  put: (result: StoreRequest) => string | void | Promise<string | undefined> | Promise<void>;
  /** The file, or `null`. `range` is the text of a Range header, and is answered with a 206. */
  get?: (key: string, options: { range?: string }) => Response | null | Promise<Response | null>;
  /** Removes a file. It may be repeated. */
  delete?: (key: string) => unknown;
}

/** Where a result has been put. A store that is only a function has no use for the key. */
export interface StoredAt {
  stored_url?: string;
  stored_key?: string;
}

export interface StoreOptions {
  metadata: StoreRequest["metadata"];
  /** Runs when a `put` that was given up returns after all. */
  onLate?: (key: string) => Promise<void>;
}

type StoreCall = Call & { store: Store | ResultStore | undefined };

/** A `store` gets this long, and a second more for every 100 kB. */
const STORE_MS = 60_000;
const SLOWEST_BYTES_PER_MS = 100;

/** Streams a result link to a store. `name` has no extension. */
export function storeResult(
  call: Call,
  store: Store | ResultStore,
  url: string,
  { name, metadata, onLate }: StoreOptions & { name: string },
): Promise<StoredAt> {
  const once = { ...call, maxRetries: 0 };
  return withRetries(call, async () => {
    let response = await download(once, url, call.signal);
    let size = Number(response.headers.get("content-length") ?? Number.NaN);
    if (!(size >= 0)) {
      // Buckets need the length first. Counting it costs a second download, but no memory.
      size = 0;
      await response.body?.pipeTo(
        new WritableStream({
          write: (piece) => {
            size += piece.byteLength;
          },
        }),
      );
      response = await download(once, url, call.signal);
    }
    const { body, mime_type, extension } = await identifyResult(response, url);
    let isGivenUp = false;
    try {
      const request = {
        key: `${name}.${extension}`,
        body: withLength(body, size),
        size,
        mime_type,
        metadata,
      };
      const stored = await withinLimit<unknown>(
        call,
        STORE_MS + size / SLOWEST_BYTES_PER_MS,
        "store",
        async () => {
          const link = await (typeof store === "function" ? store(request) : store.put(request));
          return isGivenUp ? onLate?.(request.key) : link;
        },
      );
      const stored_url = typeof stored === "string" && stored !== "" ? stored : undefined;
      if (!stored_url && !("get" in store))
        throw invalid("store", "Must return the URL of what it has stored, unless it has a get.");
      return defined({
        stored_url,
        stored_key: typeof store === "function" ? undefined : request.key,
      });
    } finally {
      isGivenUp = true;
      discard(body);
    }
  });
}

/** Reads a stored file. It gives nothing if the store cannot, or does not have it. */
export async function readStored(
  call: StoreCall,
  key: string,
  range?: string,
): Promise<Response | undefined> {
  const { store } = call;
  if (typeof store !== "object") return undefined;
  return (
    (await withinLimit(call, STORE_MS, "store.get", () => store.get?.(key, { range }))) ?? undefined
  );
}

export async function deleteStored(call: StoreCall, key: string): Promise<void> {
  const store = requireDelete(call);
  await withinLimit(call, STORE_MS, "store.delete", () => store.delete?.(key));
}

export function requireDelete({ store }: StoreCall): ResultStore {
  if (typeof store === "object" && store.delete) return store;
  throw invalid("store", "Needs a delete function, since there are stored files to delete.");
}
