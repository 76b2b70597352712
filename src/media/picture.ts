import { imageMeta } from "image-meta";
import { typeOfBytes } from "../files/media-file.js";
import type { Found } from "./bytes.js";
import {
  boxesAt,
  bytesAt,
  CUT_SHORT,
  contains,
  hasCutBox,
  MAX_PARTS,
  textAt,
  viewAt,
} from "./bytes.js";

/** Enough for the metadata that comes before a picture's size. */
const HEAD_BYTES = 4 * 1024 * 1024;

/** EXIF orientations from this up turn the picture on its side. */
const ON_ITS_SIDE = 5;

const TYPES: Record<string, string> = { jpg: "jpeg", svg: "svg+xml" };

/** `undefined` if the file is no picture. */
export async function measurePicture(blob: Blob): Promise<Found | undefined> {
  const type = await typeOfBytes(blob);
  const isAvif = /^.{4}ftypavi[fs]/s.test(await textAt(blob, 0, 12));
  if (!isAvif && !type?.startsWith("image/")) return undefined;
  const {
    type: format = "",
    width,
    height,
    orientation = 1,
  } = imageMeta(await bytesAt(blob, 0, HEAD_BYTES));
  if (!(width > 0 && height > 0)) throw new Error("the picture has no size");
  if (await isCut(blob, format)) throw new Error(CUT_SHORT);
  const mime_type = `image/${TYPES[format] ?? format}`;
  return orientation >= ON_ITS_SIDE || (await isTurned(blob, format))
    ? { mime_type, width: height, height: width }
    : { mime_type, width, height };
}

/** Phones append data to a photo, so its end marker is searched for, and not expected last. */
async function isCut(blob: Blob, format: string): Promise<boolean> {
  if (format === "webp") return (await viewAt(blob, 4, 4)).getUint32(0, true) + 8 > blob.size + 1;
  if (format === "heic" || format === "avif") return hasCutBox(blob);
  if (!["png", "jpg", "gif"].includes(format)) return false;
  if (blob.size > HEAD_BYTES) {
    // The first half of the head is passed over, since a thumbnail there has a marker of its own.
    const marker = { png: /IEND/, jpg: new RegExp(JPEG_END) }[format];
    return marker !== undefined && !(await contains(blob.slice(HEAD_BYTES / 2), marker));
  }
  const text = await textAt(blob, 0, HEAD_BYTES);
  if (format === "png") return !text.includes("IEND");
  if (format === "gif") return !text.slice(-64).includes("\0;");
  // A motion photo ends in a video, so it is the end of the first scan that counts.
  let at = 2;
  while (text[at] === "\xff" && !text.startsWith(JPEG_SCAN, at))
    at += text[at + 1] === "\xff" ? 1 : 2 + text.charCodeAt(at + 2) * 256 + text.charCodeAt(at + 3);
  const scan = text.indexOf(JPEG_SCAN, at);
  return scan < 0 || !text.includes(JPEG_END, scan);
}

const [JPEG_SCAN, JPEG_END] = ["\xff\xda", "\xff\xd9"];

/** Whether a picture is shown on its side, in the formats for which image-meta does not tell. */
async function isTurned(blob: Blob, format: string): Promise<boolean> {
  if (format === "avif") {
    const [meta] = await boxesAt(blob, ["meta"]);
    const [turn] = meta ? await boxesAt(meta.slice(4), ["iprp", "ipco", "irot"]) : [];
    return turn !== undefined && (await viewAt(turn, 0, 1)).getUint8(0) % 2 === 1;
  }
  const exif = format === "png" || format === "webp" ? await exifChunk(blob, format) : undefined;
  return exif !== undefined && (await orientationIn(exif)) >= ON_ITS_SIDE;
}

async function exifChunk(blob: Blob, format: "png" | "webp"): Promise<Blob | undefined> {
  const isPng = format === "png";
  for (let at = isPng ? 8 : 12, chunks = 0; at + 8 <= blob.size && chunks < MAX_PARTS; chunks++) {
    const name = await textAt(blob, isPng ? at + 4 : at, 4);
    const size = (await viewAt(blob, at, 8)).getUint32(isPng ? 0 : 4, !isPng);
    if (name === "eXIf" || name === "EXIF") return blob.slice(at + 8, at + 8 + size);
    at += 8 + size + (isPng ? 4 : size % 2);
  }
  return undefined;
}

async function orientationIn(exif: Blob): Promise<number> {
  const tiff = await viewAt(exif, (await textAt(exif, 0, 4)) === "Exif" ? 6 : 0, 65_536);
  if (tiff.byteLength < 8) return 1;
  const isLittle = tiff.getUint8(0) === 0x49;
  const table = tiff.getUint32(4, isLittle);
  if (table + 2 > tiff.byteLength) return 1;
  const end = Math.min(tiff.byteLength, table + 2 + 12 * tiff.getUint16(table, isLittle));
  for (let at = table + 2; at + 12 <= end; at += 12)
    if (tiff.getUint16(at, isLittle) === 0x112) return tiff.getUint16(at + 8, isLittle);
  return 1;
}
