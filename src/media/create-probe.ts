import * as z from "zod/mini";
import { parseArguments } from "../core/arguments.js";
import { throwIfStopped, withDeadline } from "../core/deadline.js";
import { EvoLinkError, invalid, messageOf } from "../core/errors.js";
import { asBlob } from "../files/media-file.js";
import type { Probe } from "../files/probe.js";
import { callback } from "../http/call.js";
import { measureClip } from "./clip.js";
import { measurePicture } from "./picture.js";
import { readLink } from "./read-link.js";
import { measureWave } from "./wave.js";

/** How to set up a probe. */
export interface ProbeOptions {
  /** Whether a link, or a redirect, may be read. Default: only `https` on EvoLink's own hosts. */
  allowUrl?: (url: URL) => boolean;
}

const TIMEOUT_MS = 60_000;

/**
 * Makes a probe, for the client's `probe` option or to call yourself.
 *
 * @example
 * ```ts
 * const probe = createProbe();
 * const { seconds, width, height } = await probe(await fileFromPath("clip.mp4"));
 * const client = new EvoLink({ probe });
 * ```
 */
export function createProbe(options: ProbeOptions = {}): Probe {
  parseArguments(z.strictObject({ allowUrl: callback }), options);
  const { allowUrl = isEvoLinkUrl } = options;
  return (source, { signal: given, fetch, isResult } = {}) =>
    withDeadline({ signal: given }, TIMEOUT_MS, async ({ signal }) => {
      const isLink = typeof source === "string" || source instanceof URL;
      const blob = isLink
        ? await readLink(String(source), {
            allowUrl: isResult ? () => true : allowUrl,
            fetch,
            signal,
          })
        : asBlob(source, "source");
      if (!blob) throw invalid("source", "Must be a Blob, bytes or a link.");
      try {
        const found =
          (await measurePicture(blob)) ??
          (await measureWave(blob)) ??
          (await measureClip(blob, signal));
        return { bytes: blob.size, seconds: null, width: null, height: null, ...found };
      } catch (cause) {
        throwIfStopped(signal);
        throw new EvoLinkError(`The file cannot be measured: ${messageOf(cause)}`, {
          code: "media_unreadable",
          next_step: "Check that the file is whole, or give its length as media_seconds.",
          cause,
        });
      }
    });
}

function isEvoLinkUrl({ protocol, hostname, port }: URL): boolean {
  return protocol === "https:" && port === "" && /(^|\.)evolink\.ai$/.test(hostname);
}
