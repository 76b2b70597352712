import type { MediaInfo } from "../files/probe.js";

export type Found = Pick<MediaInfo, "mime_type"> & Partial<MediaInfo>;

export const CUT_SHORT = "it is cut short or damaged";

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
  return Array.from(await bytesAt(blob, at, length), (byte) => String.fromCharCode(byte)).join("");
}

/** Whether a box of an MP4, MOV or HEIF file runs past the end of the file. */
export async function hasCutBox(blob: Blob): Promise<boolean> {
  for (let at = 0, boxes = 0; at + 8 <= blob.size && boxes < MAX_PARTS; boxes++) {
    const head = await viewAt(blob, at, 16);
    const size = head.getUint32(0) === 1 ? Number(head.getBigUint64(8)) : head.getUint32(0);
    // A size of 0 runs to the end, and what has no name is a maker's trailer.
    if (size < 8 || !/^[\w ]{4}$/.test(await textAt(blob, at + 4, 4))) return false;
    at += size;
    if (at > blob.size) return true;
  }
  return false;
}

/** To the microsecond, so that the noise of floating point cannot round a price up. */
export function roundSeconds(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6;
}
