import * as z from "zod/mini";
import { hashBlob } from "../core/hash.js";
import { isObject } from "../core/json.js";
import type { PublicFile } from "../core/public.js";
import { MAX_UPLOAD_BYTES, toMediaFile, typeOfName } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { measure, recallUpload, rememberUpload } from "../files/probe.js";
import { uploadFile } from "../files/upload.js";
import { readBytes } from "../http/body.js";
import { publicUrlFault } from "../http/urls.js";
import { jobTable } from "../jobs/record.js";
import { scopedKey } from "../ledger/budget.js";
import type { ClientCall } from "../ledger/context.js";
import type { Stored } from "../ledger/table.js";
import { Table } from "../ledger/table.js";
import { badInput, PublicError } from "./refusal.js";
import type { Visit } from "./visit.js";
import { jobIdOf } from "./visit.js";

// Version 1 of an upload's record, which every release must keep reading.
const recordSchema = z.object({
  version: z.literal(1),
  /** Its user and its `file_id`, as JSON. */
  id: z.string(),
  created_at: z.number(),
  /** The key of the counter that it takes a place on. */
  counter: z.optional(z.string()),
  file: z.optional(
    z.object({ link: z.string(), uploaded_at: z.number(), measured: z.custom<Measured>(isObject) }),
  ),
});

type UploadRecord = z.output<typeof recordSchema>;

const HOUR_MS = 3_600_000;
/** How long a link is used. The service keeps an upload for 72 hours and a result for 24, and a job may wait for one. */
const LASTS_MS = { upload: 70 * HOUR_MS, sameUpload: 24 * HOUR_MS, result: 22 * HOUR_MS };

/** A file that a user may put in an input. */
export interface UsableFile {
  link: string;
  measured: Measured;
}

function uploadTable(call: ClientCall): Table<UploadRecord> {
  const index = ({ id, counter }: UploadRecord) => ({
    id,
    tags: [],
    budgets: counter ? [counter] : [],
    spent: 1,
  });
  return new Table(call, { kind: "upload", schema: recordSchema, index });
}

/** Measures and uploads a request's body. The id follows from the content, so a repeat gives the same one. */
export async function receiveUpload(
  { call, user, limits }: Visit,
  request: Request,
): Promise<PublicFile> {
  const blob = await readBody(request, Math.min(limits.uploadBytes, MAX_UPLOAD_BYTES));
  const file_id = `upload:${(await hashBlob(blob)).slice(0, 40)}`;
  const id = JSON.stringify([user, file_id]);
  const table = uploadTable(call);
  const now = call.clock.now();
  const known = await table.get(id);
  if (known?.file && now - known.file.uploaded_at < LASTS_MS.sameUpload)
    return describe(file_id, known.file.measured);

  const found = await measure(call, blob);
  const media = await toMediaFile(blob, "file", found.mime_type).catch(() => {
    throw badInput({
      field: "file",
      message: "Must be a JPEG, PNG, GIF or WebP picture, a sound or a video.",
    });
  });
  const counter = scopedKey(call, "uploads", user, new Date(now).toISOString().slice(0, 10));
  const counted = await table.update(id, known, (old) => ({
    version: 1,
    id,
    created_at: now,
    ...old,
    counter,
    limits: { [counter]: limits.uploadsPerDay },
  }));
  if (counted.result === "over_budget")
    throw new PublicError("limit_reached", "You have uploaded as many files as a day allows.");
  const record = counted.record as Stored<UploadRecord>;
  try {
    const { file_url: link } = await uploadFile(call, media, {});
    const measured = {
      ...found,
      failure: found.failure && "It cannot be read.",
      mime_type: media.blob.type,
      bytes: blob.size,
    };
    await table.update(id, record, (old = record) => ({
      ...old,
      counter,
      file: { link, uploaded_at: now, measured },
    }));
    return describe(file_id, measured);
  } catch (error) {
    await table
      .update(id, record, (old = record) => (old.file ? undefined : { ...old, counter: undefined }))
      .catch(() => undefined);
    throw error;
  }
}

/** One of this user's uploads or results, or nothing if there is none or it has expired. */
export async function findFile(
  { call, user }: Visit,
  fileId: string,
): Promise<UsableFile | undefined> {
  const now = call.clock.now();
  const [, index, id = ""] = /^result:(\d{1,3}):(.{1,100})$/s.exec(fileId) ?? [];
  if (!index) {
    const { file } =
      (await uploadTable(call).get(JSON.stringify([user, fileId.slice(0, 100)]))) ?? {};
    return file && now - file.uploaded_at < LASTS_MS.upload ? file : undefined;
  }
  const job = await jobTable(call).get(jobIdOf(user, id));
  const result = job?.sale?.user === user ? job.content?.results[Number(index)] : undefined;
  if (!job || !result) return undefined;
  const link = now - job.created_at < LASTS_MS.result ? result.url : result.stored_url;
  if (!link || (link !== result.url && publicUrlFault(link))) return undefined;
  // A clip's price depends on its length, which only the client's probe can tell.
  const measured =
    result.kind === "image" ? {} : (recallUpload(call, link) ?? (await measure(call, link)));
  rememberUpload(call, link, measured);
  return {
    link,
    measured: {
      mime_type: typeOfName(new URL(result.url).pathname) ?? `${result.kind}/*`,
      ...measured,
    },
  };
}

async function readBody(request: Request, mostBytes: number): Promise<Blob> {
  const isTooLarge = Number(request.headers.get("content-length")) > mostBytes;
  const pieces = isTooLarge
    ? undefined
    : await readBytes(request.body ?? new Blob().stream(), mostBytes, request.signal);
  if (pieces) return new Blob(pieces);
  const message = `Must be at most ${mostBytes} bytes.`;
  throw new PublicError("file_too_large", `The file is too large. ${message}`, [
    { field: "file", message },
  ]);
}

function describe(
  file_id: string,
  { mime_type = "", seconds = null, width = null, height = null }: Measured,
): PublicFile {
  return { file_id, mime_type, seconds, width, height };
}
