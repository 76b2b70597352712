import type { CallOptions, Context } from "../http/call.js";
import { runCall } from "../http/call.js";
import { download } from "./download.js";
import type { ResultStore, Store, StoredAt } from "./store-result.js";
import { readStored } from "./store-result.js";

/** Fetches a result from its link or, once that no longer works, from its stored copy. */
export async function downloadResult(
  context: Context & { store: Store | ResultStore | undefined },
  { url, stored_url, stored_key }: StoredAt & { url: string },
  options: CallOptions,
): Promise<Response> {
  const fetchLink = (link: string): Promise<Response> =>
    runCall(context, options, (call) => download(call, link, options.signal));
  try {
    return await fetchLink(url);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    const stored =
      stored_key && (await runCall(context, options, (call) => readStored(call, stored_key)));
    if (stored) return stored;
    if (stored_url?.startsWith("http")) return fetchLink(stored_url);
    const disk = globalThis.process?.getBuiltinModule?.("node:fs");
    if (!disk || !stored_url?.startsWith("file:")) throw error;
    return new Response(await disk.openAsBlob(new URL(stored_url)));
  }
}
