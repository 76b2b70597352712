import { unlessAborted, unlessStopped } from "../core/deadline.js";
import { own } from "../core/json.js";
import type { Call, Context } from "../http/call.js";
import type { Fetch } from "../http/connection.js";

/** What a file really holds. A member that does not apply is `null`. */
export interface MediaInfo {
  /** Such as `video/mp4`. A container without a picture is `audio/…`. */
  mime_type: string;
  /** Its size. */
  bytes: number;
  /** The length of a sound or video. */
  seconds: number | null;
  /** In pixels as displayed, after rotation. */
  width: number | null;
  /** In pixels as displayed, after rotation. */
  height: number | null;
  /** Set where the file gives two lengths. Limits on its length are then only warned about. */
  warning?: string;
}

/** Measures a file or a link, and throws if it cannot. `createProbe` in `evolink-sdk/media` makes one. */
export type Probe = (
  source: Blob | Uint8Array | ArrayBuffer | URL | string,
  options?: {
    signal?: AbortSignal;
    fetch?: Fetch;
    /** The link is that of a job's own result, so it may be on any host. */
    isResult?: boolean;
  },
) => Promise<MediaInfo>;

export interface FilesContext extends Context {
  probe: Probe | undefined;
  /** What was measured in the files behind these links, when they were uploaded. */
  knownFiles?: Readonly<Record<string, Measured>>;
}

export type FilesCall = Call<FilesContext>;

/** What is known of a file in an input. Without a probe, that is only its type and size. */
export interface Measured extends Partial<MediaInfo> {
  /** Set once a probe has read it. */
  isProbed?: boolean;
  /** Its length is only the most that it may be. */
  mustBeMeasured?: boolean;
  /** Why the probe could not. */
  failure?: string;
}

export async function measure(
  call: FilesCall,
  source: Blob | string,
  isResult?: true,
): Promise<Measured> {
  const { probe, signal, fetch } = call;
  if (!probe) return {};
  try {
    const probing = probe(source, { signal, fetch, ...(isResult && { isResult }) });
    return { ...(await unlessStopped(probing, signal)), isProbed: true };
  } catch (error) {
    return { failure: unlessAborted(call, error).message };
  }
}

/** Uploads last about this long. */
const UPLOAD_MS = 72 * 3_600_000;

/** Keeps what was measured in an upload, so that its link is priced and checked with no download. */
export function rememberUpload(call: Call, link: string, measured: Measured): void {
  call.cache.set(`measured ${link}`, measured.isProbed ? measured : undefined);
}

export function recallUpload(call: FilesCall, link: string): Measured | undefined {
  return own(call.knownFiles, link) ?? call.cache.get(`measured ${link}`, UPLOAD_MS);
}
