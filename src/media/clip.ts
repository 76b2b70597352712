import {
  ADTS,
  CustomSource,
  FLAC,
  Input,
  MATROSKA,
  MP3,
  MP4,
  MPEG_TS,
  OGG,
  QTFF,
  WEBM,
} from "mediabunny";
import { throwIfStopped, unlessStopped } from "../core/deadline.js";
import { id3Size } from "../files/media-file.js";
import type { Found } from "./bytes.js";
import { bytesAt, CUT_SHORT, hasCutBox, roundSeconds, textAt } from "./bytes.js";

const FORMATS = [MP4, QTFF, MATROSKA, WEBM, OGG, FLAC, MP3, ADTS, MPEG_TS];

/** How far a file's stated length may be above what it holds. */
const SLACK_SECONDS = 0.3;

/** Measures a sound or video from its packets, reading only the parts of the file that it needs. */
export async function measureClip(blob: Blob, signal: AbortSignal): Promise<Found> {
  const read = (start: number, end: number): Promise<Uint8Array> => {
    throwIfStopped(signal);
    return bytesAt(blob, start, end - start);
  };
  const source = new CustomSource({
    getSize: () => blob.size,
    read,
    prefetchProfile: "fileSystem",
  });
  const input = new Input({ source, formats: FORMATS });
  try {
    return await unlessStopped(describe(input, blob), signal);
  } finally {
    input.dispose();
  }
}

async function describe(input: Input, blob: Blob): Promise<Found> {
  const format = await input.getFormat();
  if ((format === MP4 || format === QTFF) && (await hasCutBox(blob))) throw new Error(CUT_SHORT);
  if (format === OGG && !(await hasLastPage(blob))) throw new Error(CUT_SHORT);
  const start = Math.max(0, await input.getFirstTimestamp());
  const end = await input.computeDuration();
  // Without such a header, the length that an MP3 states is a guess from its first frame.
  const isStated =
    format !== MP3 || /Xing|Info|VBRI/.test(await textAt(blob, await tagSize(blob), 2048));
  const stated = isStated ? await input.getDurationFromMetadata() : null;
  if (!(end > start) || (stated ?? 0) > end + SLACK_SECONDS) throw new Error(CUT_SHORT);

  const container = format.mimeType.split("/")[1]?.toLowerCase();
  // A transport stream starts at any time. Elsewhere, a late start is part of the length.
  const seconds = roundSeconds(format === MPEG_TS ? end - start : end);
  const video = await input.getPrimaryVideoTrack();
  if (!video)
    return { mime_type: `audio/${container === "quicktime" ? "mp4" : container}`, seconds };
  const [width, height] = [await video.getDisplayWidth(), await video.getDisplayHeight()];
  return { mime_type: `video/${container}`, seconds, width, height };
}

async function tagSize(blob: Blob): Promise<number> {
  return id3Size(await bytesAt(blob, 0, 10));
}

/** The last page of an Ogg stream says that it is the last. */
async function hasLastPage(blob: Blob): Promise<boolean> {
  const tail = await textAt(blob, Math.max(0, blob.size - 65_536), 65_536);
  return (tail.charCodeAt(tail.lastIndexOf("OggS") + 5) & 4) !== 0;
}
