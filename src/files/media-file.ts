import { invalid, isEvoLinkError, messageOf } from "../core/errors.js";
import { own } from "../core/json.js";
import { copyBytes } from "./copy-bytes.js";
import { HEAD_BYTES, typeOfSignature } from "./signatures.js";

/** A file that the files host takes. `blob.type` is its media type. */
export interface MediaFile {
  blob: Blob;
  /** Follows the digest in request hashes and quotes, so the way it is chosen can never change. */
  hashedExtension: string;
  /** Where it stood in the arguments, for errors. */
  path: string;
}

export const MAX_UPLOAD_BYTES = 95 * 1024 * 1024;

/** Media types by extension. The first extension of a type is the one that the SDK writes. */
const TYPES: Record<string, string> = {
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  png: "image/png",
  gif: "image/gif",
  webp: "image/webp",
  mp3: "audio/mpeg",
  m4a: "audio/mp4",
  wma: "audio/x-ms-wma",
  wav: "audio/wav",
  flac: "audio/flac",
  aac: "audio/aac",
  ogg: "audio/ogg",
  opus: "audio/opus",
  amr: "audio/amr",
  mp4: "video/mp4",
  m4v: "video/mp4",
  mov: "video/quicktime",
  webm: "video/webm",
  avi: "video/x-msvideo",
  mkv: "video/x-matroska",
  flv: "video/x-flv",
  wmv: "video/x-ms-wmv",
  ts: "video/mp2t",
  "3gp": "video/3gpp",
};

const MP3_FRAME = /^\xff[\xe2\xe3\xf2\xf3\xfa\xfb]/;

export function typeOfName(name: string): string | undefined {
  return own(TYPES, /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "");
}

export function extensionOf(type: string): string | undefined {
  if (type === "audio/webm") return "webm";
  return Object.keys(TYPES).find((extension) => TYPES[extension] === type);
}

/** A Blob for a Blob or bytes, which it copies; `undefined` for anything else. Goes by tag, so any realm's will do. */
export function asBlob(value: unknown, path: string): Blob | undefined {
  const tag = Object.prototype.toString.call(value);
  if (tag === "[object Blob]" || tag === "[object File]") return value as Blob;
  if (!ArrayBuffer.isView(value) && tag !== "[object ArrayBuffer]") return undefined;
  checkSize((value as ArrayBuffer).byteLength, path);
  return copyBytes(value as ArrayBuffer);
}

/** How many bytes some base64 stands for, without decoding it. */
export function decodedSize(base64: string): number {
  return Math.floor(base64.replace(/={1,2}$/, "").length * 0.75);
}

export function checkSize(bytes: number, path: string): void {
  if (bytes > MAX_UPLOAD_BYTES)
    throw invalid(path, "The file is larger than the limit of 95 MiB.", "file_too_large");
  if (bytes === 0) throw invalid(path, "The file is empty.");
}

/** The media type that a file's first bytes show, if any. */
export async function typeOfBytes(blob: Blob): Promise<string | undefined> {
  return (await sniff(blob)).type;
}

/** `signature` is what the very first bytes say. `type` also looks behind a tag, and knows more. */
async function sniff(blob: Blob): Promise<{ signature?: string; type?: string }> {
  const bytesAt = async (at: number): Promise<Uint8Array> =>
    new Uint8Array(await blob.slice(at, at + HEAD_BYTES).arrayBuffer());
  const head = await bytesAt(0);
  const text = String.fromCharCode(...head);
  const signature = typeOfSignature(text);
  if (!text.startsWith("ID3"))
    return { signature, type: signature ?? (MP3_FRAME.test(text) ? "audio/mpeg" : undefined) };
  const isFlac = String.fromCharCode(...(await bytesAt(id3Size(head)))).startsWith("fLaC");
  return { signature, type: isFlac ? "audio/flac" : signature };
}

/** The size of the ID3 tag that a file begins with, or 0. */
export function id3Size(head: Uint8Array): number {
  if (String.fromCharCode(...head.slice(0, 3)) !== "ID3") return 0;
  return 10 + head.slice(6, 10).reduce((size, byte) => size * 128 + byte, 0);
}

/** The bytes decide, except that only a label can say that a container holds no video. */
export function chooseType(
  sniffed: string | undefined,
  label: string | undefined,
): string | undefined {
  const isSoundOnly =
    label?.startsWith("audio/") && label.slice(6) === sniffed?.replace("video/", "");
  return isSoundOnly ? label : (sniffed ?? label);
}

/** A media type without its parameters, under its usual name. */
export function plainType(label: string): string {
  return (label.split(";")[0] ?? "").trim().toLowerCase().replace("image/jpg", "image/jpeg");
}

/** Reads from a Blob, which fails if it stands for a file on disk that has gone or changed. */
export async function readingFile<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (isEvoLinkError(error)) throw error;
    const message = `The file cannot be read, so it may have been deleted or changed: ${messageOf(error)}`;
    throw invalid(path, message, "file_unreadable");
  }
}

/** Settles a file's type: an explicit one, else what its bytes say, else the Blob's own label. */
export async function toMediaFile(
  blob: Blob,
  path: string,
  explicitType?: string,
): Promise<MediaFile> {
  checkSize(blob.size, path);
  const { signature, type: sniffed } = await readingFile(path, () => sniff(blob));
  const type = plainType(explicitType ?? chooseType(sniffed, plainType(blob.type)) ?? "");
  if (!/^(image\/(jpeg|png|gif|webp)|(audio|video)\/[\w.+-]+)$/.test(type)) {
    const found = type ? `is ${type}` : "has no recognisable type (files.upload takes a mime_type)";
    throw invalid(
      path,
      `The file ${found}. Uploads must be JPEG, PNG, GIF, WebP, audio or video.`,
      "file_type_refused",
    );
  }
  const hashedExtension = extensionOf(plainType(signature ?? blob.type)) ?? "bin";
  return { blob: blob.slice(0, blob.size, type), hashedExtension, path };
}

/** Until it is uploaded, a file in an input stands as this prefix and its SHA-256, so it is checked and priced as a link. */
export const PENDING_FILE = "https://pending-upload.invalid/";
