import type { MediaInfo } from "../files/probe.js";

export type Found = Pick<MediaInfo, "mime_type"> & Partial<MediaInfo>;

export const CUT_SHORT = "it is cut short or damaged";

export const JOINED = "it holds several recordings that were joined without re-encoding";

/** More boxes or chunks than any real file has at its top level. */
export const MAX_PARTS = 20_000;

export async function bytesAt(blob: Blob, at: number, length: number): Promise<Uint8Array> {
  return new Uint8Array(await blob.slice(at, at + length).arrayBuffer());
}

export async function viewAt(blob: Blob, at: number, length: number): Promise<DataView> {
  return new DataView(await blob.slice(at, at + length).arrayBuffer());
}

/** One character for each byte. */
export async function textAt(blob: Blob, at: number, length: number): Promise<string> {
  const bytes = await bytesAt(blob, at, length);
  let text = "";
  for (let from = 0; from < bytes.length; from += 8192)
    text += String.fromCharCode(...bytes.subarray(from, from + 8192));
  return text;
}

/** Whether a pattern of up to 64 bytes occurs anywhere in a file. */
export async function contains(blob: Blob, pattern: RegExp): Promise<boolean> {
  const step = 1024 * 1024;
  for (let at = 0; at < blob.size; at += step)
    if (pattern.test(await textAt(blob, at, step + 64))) return true;
  return false;
}

/** The contents of the boxes that lie at a path, such as `moov`, `trak`, in an MP4 or MOV file. */
export async function boxesAt(blob: Blob, [name, ...rest]: string[]): Promise<Blob[]> {
  if (!name) return [blob];
  const found: Blob[] = [];
  for await (const box of boxesOf(blob))
    if (box.name === name) found.push(...(await boxesAt(blob.slice(box.start, box.end), rest)));
  return found;
}

async function* boxesOf(blob: Blob): AsyncGenerator<{ name: string; start: number; end: number }> {
  for (let at = 0, boxes = 0; at + 8 <= blob.size && boxes < MAX_PARTS; boxes++) {
    const [head, name] = [await viewAt(blob, at, 16), await textAt(blob, at + 4, 4)];
    const isLong = head.getUint32(0) === 1;
    const size = isLong ? Number(head.getBigUint64(8)) : head.getUint32(0);
    // A size of 0 runs to the end, and what has no name is a maker's trailer.
    if (size < 8 || !/^[\w ]{4}$/.test(name)) return;
    yield { name, start: at + (isLong ? 16 : 8), end: at + size };
    at += size;
  }
}

/** Whether a box of an MP4, MOV or HEIF file runs past the end of the file. */
export async function hasCutBox(blob: Blob): Promise<boolean> {
  for await (const { end } of boxesOf(blob)) if (end > blob.size) return true;
  return false;
}

/** To the microsecond, so that the noise of floating point cannot round a price up. */
export function roundSeconds(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6;
}
