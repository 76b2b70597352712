import * as z from "zod/mini";
import { parseArguments, text } from "../core/arguments.js";
import { isTransient } from "../core/error-codes.js";
import { invalid, isEvoLinkError, messageOf, toEvoLinkError } from "../core/errors.js";
import { randomId } from "../core/hash.js";
import { readBytes } from "../http/body.js";
import type { Call } from "../http/call.js";
import { isOAuth } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import { withRetries } from "../http/retry.js";
import { publicUrlFault } from "../http/urls.js";
import { base64Of, decodeDataUrl } from "./data-url.js";
import { fileSchema, readReceipt, requestFiles, type UploadedFile } from "./files-host.js";
import {
  asBlob,
  checkSize,
  extensionOf,
  MAX_UPLOAD_BYTES,
  type MediaFile,
  readingFile,
  toMediaFile,
} from "./media-file.js";
import { toMultipart } from "./multipart.js";
import type { FilesCall } from "./probe.js";
import { measure, rememberUpload } from "./probe.js";

/** A file's content, a public URL for the service to fetch, or a base64 data URL. */
export type UploadSource =
  Blob | Uint8Array | ArrayBuffer | ReadableStream<Uint8Array> | URL | string;

/** How to store an upload. */
export interface UploadParams {
  /** A name without folders. Reusing one overwrites the earlier file. Default: a unique name. */
  file_name?: string;
  /** Overrides what the bytes say. */
  mime_type?: string;
  /** A relative folder. */
  upload_path?: string;
  /** 16 to 128 letters, digits, `_` or `-`, for `files.receipt`. Default: a random one. */
  upload_id?: string;
}

const UPLOAD_TIMEOUT_MS = 900_000;

export const uploadParamsSchema = z.strictObject({
  file_name: z.optional(
    text(1, 255).check(
      z.regex(/^(?!\.+$)[^/\\\p{Cc}]+$/u, "Must be a plain name, without folders"),
    ),
  ),
  mime_type: z.optional(text(1, 255)),
  upload_path: z.optional(
    text(1, 256).check(
      z.regex(/^(?!\/|\w:|.*\.\.)[^\\\p{Cc}]+$/u, "Must be a relative folder, without .."),
    ),
  ),
  upload_id: z.optional(
    z
      .string()
      .check(z.regex(/^[A-Za-z0-9][\w-]{15,127}$/, "Must be 16 to 128 letters, digits, _ or -")),
  ),
});

export async function upload(
  call: FilesCall,
  source: UploadSource,
  given: UploadParams,
): Promise<UploadedFile> {
  const params = parseArguments(uploadParamsSchema, given);
  const link =
    typeof source === "string" || source instanceof URL ? String(source).trim() : undefined;
  if (link !== undefined && !/^data:/i.test(link)) {
    const fault = publicUrlFault(link.replace(/^http:/i, "https:"));
    if (fault) throw invalid("source", `${fault} For a file on disk, use fileFromPath.`);
    const fetched = await uploadJson(call, "url", { file_url: link }, params);
    rememberUpload(call, fetched.file_url, {});
    return fetched;
  }
  const blob = link ? decodeDataUrl(link) : await readSource(call, source);
  checkSize(blob.size, "source");
  const measured = await measure(call, blob);
  const file = await toMediaFile(blob, "source", params.mime_type ?? measured.mime_type);
  const uploaded = await (link
    ? uploadDataUrl(call, link, file, params)
    : uploadFile(call, file, params));
  rememberUpload(call, uploaded.file_url, measured);
  return uploaded;
}

/** Sends the whole file on every attempt. After a lost answer it first asks for the receipt, which may spare that. */
export function uploadFile(
  call: Call,
  { blob, path }: MediaFile,
  params: UploadParams,
): Promise<UploadedFile> {
  const {
    upload_id = randomId(),
    file_name = `${randomId()}.${extensionOf(blob.type) ?? "bin"}`,
    upload_path,
  } = params;
  const once = { ...call, maxRetries: 0 };
  return withRetries(call, async () => {
    const body = await readingFile(path, () => toMultipart({ file_name, upload_path }, blob));
    const request = {
      method: "POST",
      body,
      headers: { "x-evo-upload-id": upload_id },
      timeoutMs: UPLOAD_TIMEOUT_MS,
    } as const;
    try {
      return await requestFiles(once, "upload/stream", fileSchema, request);
    } catch (error) {
      // A file that has gone from the disk fails a request as the network would.
      await readingFile(path, () => blob.slice(0, 1).arrayBuffer());
      const receipt = isTransient(toEvoLinkError(error))
        ? await readReceipt(once, upload_id).catch(() => undefined)
        : undefined;
      if (receipt?.state === "done") return receipt.file;
      throw error;
    }
  });
}

async function readSource(call: FilesCall, source: UploadSource): Promise<Blob> {
  const blob = asBlob(source, "source");
  if (blob) return blob;
  if (!("getReader" in Object(source)))
    throw invalid("source", "Must be a Blob, bytes, a web ReadableStream, a URL or a data URL.");
  const pieces = await readBytes(
    source as ReadableStream<Uint8Array>,
    MAX_UPLOAD_BYTES,
    call.signal,
  ).catch((error: unknown) => {
    throw isEvoLinkError(error)
      ? error
      : invalid("source", `The stream failed: ${messageOf(error)}`);
  });
  if (!pieces) checkSize(Number.POSITIVE_INFINITY, "source");
  return new Blob(pieces);
}

async function uploadDataUrl(
  call: FilesCall,
  link: string,
  file: MediaFile,
  params: UploadParams,
): Promise<UploadedFile> {
  // Upload tokens and receipts are only known to work on the stream route.
  if (params.upload_id || isOAuth(call, await requireKey(call)))
    return uploadFile(call, file, params);
  return uploadJson(
    call,
    "base64",
    { base64_data: `data:${file.blob.type};base64,${base64Of(link)}` },
    params,
  );
}

function uploadJson(
  call: FilesCall,
  route: string,
  content: object,
  { file_name, upload_path }: UploadParams,
): Promise<UploadedFile> {
  const body = JSON.stringify({ ...content, file_name, upload_path });
  return requestFiles(call, `upload/${route}`, fileSchema, {
    method: "POST",
    body,
    timeoutMs: UPLOAD_TIMEOUT_MS,
  });
}
