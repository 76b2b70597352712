import type { CallOptions } from "../http/call.js";
import type { Files } from "./files.js";

/** Fetches a result from its link or, once that no longer works, from its stored copy. */
export async function downloadResult(
  files: Pick<Files, "download">,
  { url, stored_url }: { url: string; stored_url?: string },
  options: CallOptions,
): Promise<Response> {
  try {
    return await files.download(url, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    if (stored_url?.startsWith("http")) return files.download(stored_url, options);
    const disk = globalThis.process?.getBuiltinModule?.("node:fs");
    if (!disk || !stored_url?.startsWith("file:")) throw error;
    return new Response(await disk.openAsBlob(new URL(stored_url)));
  }
}
