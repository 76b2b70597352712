import { imageMeta } from "image-meta";
import { typeOfBytes } from "../files/media-file.js";
import type { Found } from "./bytes.js";
import { bytesAt, CUT_SHORT, hasCutBox, textAt, viewAt } from "./bytes.js";

/** Enough for the metadata that comes before a picture's size. */
const HEAD_BYTES = 4 * 1024 * 1024;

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
  // EXIF orientations from 5 up turn the picture on its side.
  return orientation >= 5
    ? { mime_type, width: height, height: width }
    : { mime_type, width, height };
}

/** Phones append data to a photo, so only a file of modest size is searched for its end marker. */
async function isCut(blob: Blob, format: string): Promise<boolean> {
  if (format === "webp") return (await viewAt(blob, 4, 4)).getUint32(0, true) + 8 > blob.size + 1;
  if (format === "heic" || format === "avif") return hasCutBox(blob);
  if (blob.size > HEAD_BYTES || !["png", "jpg", "gif"].includes(format)) return false;
  const text = await textAt(blob, 0, HEAD_BYTES);
  if (format === "png") return !text.includes("IEND");
  if (format === "gif") return !text.slice(-64).includes("\0;");
  return text.lastIndexOf(JPEG_END) < text.lastIndexOf(JPEG_SCAN) || !text.includes(JPEG_SCAN);
}

const [JPEG_SCAN, JPEG_END] = ["\xff\xda", "\xff\xd9"];
