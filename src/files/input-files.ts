import pLimit from "p-limit";
import { unlessStopped } from "../core/deadline.js";
import { invalid } from "../core/errors.js";
import { hashBlob } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { Call } from "../http/call.js";
import { parseUrl } from "../http/urls.js";
import type { UploadedFile } from "./files-host.js";
import {
  asBlob,
  checkSize,
  extensionOf,
  type MediaFile,
  PENDING_FILE,
  readingFile,
  toMediaFile,
  typeOfName,
} from "./media-file.js";
import type { FilesCall, Measured } from "./probe.js";
import { measure, recallUpload } from "./probe.js";
import { uploadFile } from "./upload.js";

/** The files of a request, by the link that stands in for each. */
export type InputFiles = Map<string, MediaFile>;

/** Gives an input with real links in place of the pending ones. */
export type Uploader = (input: JsonObject) => Promise<JsonObject>;

const UPLOAD_PATH = "evolink-sdk";
const MAX_DEPTH = 32;
const MAX_VALUES = 100_000;
const MAX_TEXT = 1_000_000;
/** Such fields may hold a whole file as base64. */
const FILE_FIELD =
  /\.(?![^.]*prompt)[^.]*(image|video|audio|voice|mask|url|file|base64|frame)[^.]*$/;

/**
 * Copies a request's inputs as plain JSON, with each file standing as a link named after its content. The copy is made
 * before the first `await`, so the caller may change or reuse its objects at once.
 */
export async function freezeInputs(
  call: FilesCall,
  given: JsonObject[],
  pathOf: (index: number) => string,
): Promise<{ inputs: JsonObject[]; files: InputFiles; measured: Map<string, Measured> }> {
  const clipLinks = new Set<string>();
  const measured = new Map<string, Measured>();
  const found = new Map<unknown, { blob: Blob; path: string; link?: string }>();
  const noteFile = (value: unknown, path: string): unknown => {
    const blob = typeof value === "object" && !found.has(value) && asBlob(value, path);
    if (blob) found.set(value, { blob, path });
    if (found.has(value)) return value;
    const leaf = toJsonLeaf(value, path);
    if (typeof leaf !== "string") return leaf;
    const uploaded = /^https?:/.test(leaf) && recallUpload(call, leaf);
    if (uploaded) measured.set(leaf, uploaded);
    else if (call.probe && mayBeClip(leaf, path)) clipLinks.add(leaf);
    return leaf;
  };
  let inputs = given.map((input, index) => mapInput(input, noteFile, pathOf(index)));

  const files: InputFiles = new Map();
  const byDigest = new Map<string, Measured>();
  for (const entry of found.values()) {
    const { blob, path } = entry;
    checkSize(blob.size, path);
    const digest = await readingFile(path, () => unlessStopped(hashBlob(blob), call.signal));
    const facts = byDigest.get(digest) ?? (await measure(call, blob));
    byDigest.set(digest, facts);
    const file = await toMediaFile(blob, path, facts.mime_type);
    entry.link = `${PENDING_FILE}${digest}.${file.hashedExtension}`;
    files.set(entry.link, file);
    measured.set(entry.link, { ...facts, mime_type: file.blob.type });
  }
  if (clipLinks.size > 0)
    await pLimit(4).map([...clipLinks], async (link) =>
      measured.set(link, await measure(call, link)),
    );
  if (files.size > 0)
    inputs = inputs.map((input) => mapInput(input, (value) => found.get(value)?.link ?? value));
  return { inputs, files, measured };
}

/** For one call: uploads each distinct file once, however many inputs hold it. A failed upload is tried again by the next. It adds each to `uploaded`. */
export function createUploader(
  call: Call,
  files: InputFiles,
  uploaded: UploadedFile[] = [],
): Uploader {
  if (files.size === 0) return async (input) => input;
  const limit = pLimit(10);
  const uploads = new Map<string, Promise<string>>();
  const start = (link: string, file: MediaFile): Promise<string> => {
    const file_name = link
      .slice(PENDING_FILE.length)
      .replace(/\w+$/, extensionOf(file.blob.type) ?? "bin");
    const params = { upload_path: UPLOAD_PATH, file_name };
    const url = limit(async () => {
      const done = await uploadFile(call, file, params);
      uploaded.push(done);
      return done.file_url;
    });
    uploads.set(link, url);
    url.catch(() => uploads.delete(link));
    return url;
  };

  return async (input) => {
    const urls = new Map<unknown, string>();
    const pending: Promise<unknown>[] = [];
    mapInput(input, (value) => {
      const link = String(value);
      const file = files.get(link);
      if (file)
        pending.push((uploads.get(link) ?? start(link, file)).then((url) => urls.set(link, url)));
    });
    await Promise.all(pending);
    return mapInput(input, (value) => urls.get(value) ?? value);
  };
}

/** A link to a picture is not read, since no price depends on what it holds. */
function mayBeClip(text: string, path: string): boolean {
  if (!/^(https?:\/\/|data:)/i.test(text) || !FILE_FIELD.test(path)) return false;
  const type = /^data:(\w+)/i.exec(text)?.[1] ?? typeOfName(parseUrl(text)?.pathname ?? "");
  return /\.(video|audio|voice_bindings\.)[^.]*$/.test(path) || /^(video|audio)/.test(type ?? "");
}

export function mapInput(
  input: JsonObject,
  change: (leaf: unknown, path: string) => unknown,
  root = "input",
): JsonObject {
  let values = 0;
  const visit = (value: unknown, path: string, depth: number): unknown => {
    if (++values > MAX_VALUES) throw invalid(root, "Holds more than 100,000 values.");
    if (depth > MAX_DEPTH)
      throw invalid(root, `Is nested deeper than ${MAX_DEPTH} levels, or holds itself.`);
    if (Array.isArray(value))
      return Array.from(value, (item, index) => visit(item, `${path}[${index}]`, depth + 1));
    if (
      typeof value === "object" &&
      value &&
      ("pipe" in value || "getReader" in value) &&
      Symbol.asyncIterator in value
    )
      throw invalid(
        path,
        "Is a stream, which cannot be priced and then sent. Pass a Blob, bytes or fileFromPath(path).",
      );
    if (Object.prototype.toString.call(value) !== "[object Object]" || value instanceof URL)
      return change(value, path);
    const members = Object.entries(value as JsonObject).filter(
      ([, member]) => member !== undefined,
    );
    return Object.fromEntries(
      members.map(([name, member]) => [name, visit(member, `${path}.${name}`, depth + 1)]),
    );
  };
  return visit(input, root, 0) as JsonObject;
}

function toJsonLeaf(value: unknown, path: string): unknown {
  if (value instanceof URL) return value.href;
  if (typeof value === "string" && value.startsWith(PENDING_FILE))
    throw invalid(path, "Stands for a file. Pass the file itself.");
  if (typeof value === "string" && value.length > MAX_TEXT && !FILE_FIELD.test(path))
    throw invalid(path, `Has ${value.length} characters, and the limit is 1,000,000.`);
  if (
    value === null ||
    typeof value === "string" ||
    typeof value === "boolean" ||
    Number.isFinite(value)
  )
    return value;
  const kind =
    typeof value === "object"
      ? Object.prototype.toString.call(value).slice(8, -1)
      : String(value).slice(0, 40);
  throw invalid(path, `Must be JSON data, a Blob or bytes, not ${kind}.`);
}
