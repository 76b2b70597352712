import { withinLimit } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { discard } from "../http/body.js";
import type { Call } from "../http/call.js";
import { withRetries } from "../http/retry.js";
import { download, withLength } from "./download.js";
import { identifyResult } from "./result-file.js";

/** One result, for your `store` function to keep. */
export interface StoreRequest {
  /** `<task id>-<n>.<extension>`. It is safe as a file name, and the same on every try. */
  key: string;
  /** Exactly `size` bytes. */
  body: ReadableStream<Uint8Array>;
  /** In bytes. */
  size: number;
  /** Such as `image/png`. */
  mime_type: string;
}

/** Keeps a result, and gives the URL at which it will last. */
export type Store = (result: StoreRequest) => string | Promise<string>;

/** A `store` gets this long, and a second more for every 100 kB. */
const STORE_MS = 60_000;
const SLOWEST_BYTES_PER_MS = 100;

/** Streams a result link to a store, and gives its lasting URL. `name` has no extension. */
export function storeResult(call: Call, store: Store, url: string, name: string): Promise<string> {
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
    try {
      const request = {
        key: `${name}.${extension}`,
        body: withLength(body, size),
        size,
        mime_type,
      };
      const stored = await withinLimit(call, STORE_MS + size / SLOWEST_BYTES_PER_MS, "store", () =>
        store(request),
      );
      if (typeof stored === "string" && stored !== "") return stored;
      throw invalid("store", "Must return the URL of what it has stored.");
    } finally {
      discard(body);
    }
  });
}
