import { unlessAborted, unlessStopped } from "../core/deadline.js";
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
}

/** Measures a file or a link, and throws if it cannot. `createProbe` in `evolink-sdk/media` makes one. */
export type Probe = (
  source: Blob | Uint8Array | ArrayBuffer | URL | string,
  options?: { signal?: AbortSignal; fetch?: Fetch },
) => Promise<MediaInfo>;

export interface FilesContext extends Context {
  probe: Probe | undefined;
}

export type FilesCall = Call<FilesContext>;

/** What is known of a file in an input. Without a probe, that is only its type and size. */
export interface Measured extends Partial<MediaInfo> {
  /** Set once a probe has read it. */
  isProbed?: boolean;
  /** Why the probe could not. */
  failure?: string;
}

export async function measure(call: FilesCall, source: Blob | string): Promise<Measured> {
  const { probe, signal, fetch } = call;
  if (!probe) return {};
  try {
    const probing = probe(source, { signal, fetch });
    return { ...(await unlessStopped(probing, signal)), isProbed: true };
  } catch (error) {
    return { failure: unlessAborted(call, error).message };
  }
}
