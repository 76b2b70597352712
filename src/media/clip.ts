import {
  ADTS,
  CustomSource,
  FLAC,
  Input,
  type InputFormat,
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
import {
  boxesAt,
  bytesAt,
  CUT_SHORT,
  contains,
  hasCutBox,
  JOINED,
  MAX_PARTS,
  roundSeconds,
  textAt,
  viewAt,
} from "./bytes.js";
import { changesSettings } from "./frames.js";

const FORMATS = [MP4, QTFF, MATROSKA, WEBM, OGG, FLAC, MP3, ADTS, MPEG_TS];

const OGG_START = new RegExp(`OggS\0\x02${"\0".repeat(8)}`);
const FLAC_START = /fLaC[\0\x80]\0\0"/;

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
  if (format === OGG && (await textAt(blob, 28, 5)) === "\x7fFLAC")
    throw new Error("FLAC in Ogg is not supported");
  if (await isJoined(format, blob)) throw new Error(JOINED);
  const start = Math.max(0, await input.getFirstTimestamp());
  const end = await input.computeDuration();
  // Without such a header, the length that an MP3 states is a guess from its first frame.
  const isStated =
    format !== MP3 || /Xing|Info|VBRI/.test(await textAt(blob, await tagSize(blob), 2048));
  const stated = isStated ? await input.getDurationFromMetadata() : null;
  if (!(end > start) || (stated ?? 0) > end + SLACK_SECONDS) throw new Error(CUT_SHORT);

  const container = format.mimeType.split("/")[1]?.toLowerCase();
  // A transport stream starts at any time. Elsewhere, a late start is part of the length.
  const held = roundSeconds(format === MPEG_TS ? end - start : end);
  const played = format === MP4 || format === QTFF ? await editedSeconds(blob) : undefined;
  const length =
    played && played < held - SLACK_SECONDS
      ? {
          seconds: played,
          warning: `Plays for ${played} s but holds ${held} s, which the service may count instead.`,
        }
      : { seconds: held };
  const video = await input.getPrimaryVideoTrack();
  if (!video)
    return { mime_type: `audio/${container === "quicktime" ? "mp4" : container}`, ...length };
  const [width, height] = [await video.getDisplayWidth(), await video.getDisplayHeight()];
  return { mime_type: `video/${container}`, ...length, width, height };
}

/** How long a file plays whose edit lists leave out some of its packets, as after a trim without re-encoding. */
async function editedSeconds(blob: Blob): Promise<number | undefined> {
  const [header] = await boxesAt(blob, ["moov", "mvhd"]);
  const tracks = await boxesAt(blob, ["moov", "trak"]);
  const lists = await boxesAt(blob, ["moov", "trak", "edts", "elst"]);
  // The header of a fragmented file covers its first fragment at most.
  const isFragmented = (await boxesAt(blob, ["moov", "mvex"])).length > 0;
  if (!header || isFragmented || lists.length === 0 || lists.length < tracks.length)
    return undefined;
  const movie = await viewAt(header, 0, 32);
  let longest = 0;
  for (const list of lists) {
    const edits = await viewAt(list, 0, 8 + 20 * MAX_PARTS);
    const isLong = edits.getUint8(0) === 1;
    let units = 0;
    for (let at = 8; at + 12 <= edits.byteLength; at += isLong ? 20 : 12)
      units += isLong ? Number(edits.getBigUint64(at)) : edits.getUint32(at);
    longest = Math.max(longest, units);
  }
  return roundSeconds(longest / movie.getUint32(movie.getUint8(0) === 1 ? 20 : 12));
}

/** Whether a second recording follows the first, which alone would be measured. */
async function isJoined(format: InputFormat, blob: Blob): Promise<boolean> {
  // Ogg begins each stream with a flagged page, all near the start. FLAC has its marker once.
  if (format === OGG) return contains(blob.slice(1024), OGG_START);
  if (format === FLAC) return contains(blob.slice((await tagSize(blob)) + 4), FLAC_START);
  if (format !== MP3 && format !== ADTS) return false;
  return changesSettings(blob.slice(await tagSize(blob)), format === MP3 ? "mp3" : "adts");
}

async function tagSize(blob: Blob): Promise<number> {
  return id3Size(await bytesAt(blob, 0, 10));
}

/** Whether the last page of an Ogg stream is whole. A recorder that was never closed does not mark it as the last. */
async function hasLastPage(blob: Blob): Promise<boolean> {
  const tail = await textAt(blob, Math.max(0, blob.size - 65_536), 65_536);
  const page = tail.slice(tail.lastIndexOf("OggS"));
  const header = 27 + page.charCodeAt(26);
  const body = [...page.slice(27, header)].reduce((sum, size) => sum + size.charCodeAt(0), 0);
  return header + body <= page.length;
}
