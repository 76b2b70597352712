import { invalid } from "../core/errors.js";
import { own } from "../core/json.js";

/** A file that the files host takes. `blob.type` is its media type. */
export interface MediaFile {
  blob: Blob;
  extension: string;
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

/** Formats that share a container's signature, and are told apart by a word in the header. */
const VARIANTS: [marker: RegExp, type: string][] = [
  [/^.{4}ftypM4A/s, "audio/mp4"],
  [/^.{4}ftyp(hei|mif1)/s, "image/heic"],
  [/^.Eߣ.*webm/s, "video/webm"],
  [/^OggS.*OpusHead/s, "audio/opus"],
  [/^RIFF.*WAVE/s, "audio/wav"],
];

export function typeOfName(name: string): string | undefined {
  return own(TYPES, /\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "");
}

export function extensionOf(type: string): string | undefined {
  return Object.keys(TYPES).find((extension) => TYPES[extension] === type);
}

/** A Blob for a Blob or bytes, which it copies; `undefined` for anything else. Goes by tag, so any realm's will do. */
export function asBlob(value: unknown, path: string): Blob | undefined {
  const tag = Object.prototype.toString.call(value);
  if (tag === "[object Blob]" || tag === "[object File]") return value as Blob;
  if (!ArrayBuffer.isView(value) && tag !== "[object ArrayBuffer]") return undefined;
  checkSize((value as ArrayBuffer).byteLength, path);
  return new Blob([value as ArrayBuffer]);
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
  // Loaded late, since it builds its tables on import and most calls have no file.
  const { filetypemime } = await import("magic-bytes.js");
  const head = new Uint8Array(await blob.slice(0, 64).arrayBuffer());
  const text = new TextDecoder().decode(head);
  return VARIANTS.find(([marker]) => marker.test(text))?.[1] ?? filetypemime(head)[0];
}

/** Settles a file's type: an explicit one, else what its bytes say, else the Blob's own label. */
export async function toMediaFile(
  blob: Blob,
  path: string,
  explicitType?: string,
): Promise<MediaFile> {
  checkSize(blob.size, path);
  const labelled = explicitType ?? (await typeOfBytes(blob)) ?? blob.type;
  const type = (labelled.split(";")[0] ?? "")
    .trim()
    .toLowerCase()
    .replace("image/jpg", "image/jpeg");
  if (!/^(image\/(jpeg|png|gif|webp)|(audio|video)\/[\w.+-]+)$/.test(type)) {
    const found = type ? `is ${type}` : "has no recognisable type (files.upload takes a mime_type)";
    throw invalid(
      path,
      `The file ${found}. Uploads must be JPEG, PNG, GIF, WebP, audio or video.`,
      "file_type_refused",
    );
  }
  return { blob: blob.slice(0, blob.size, type), extension: extensionOf(type) ?? "bin" };
}

/** Until it is uploaded, a file in an input stands as this prefix and its SHA-256, so it is checked and priced as a link. */
export const PENDING_FILE = "https://pending-upload.invalid/";
