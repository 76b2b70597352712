import * as z from "zod/mini";
import { lenient } from "../core/arguments.js";
import { ApiError, invalid } from "../core/errors.js";
import type { HttpRequest } from "../http/attempt.js";
import { type Call, isOAuth } from "../http/call.js";
import { requireKey } from "../http/connection.js";
import { requestJson } from "../http/request.js";
import { segment } from "../http/urls.js";

/** A file on EvoLink's files host. Other members of the answer pass through. */
export interface UploadedFile {
  /** The link to hand to a model. */
  file_url: string;
  /** For `files.delete`. */
  file_id: string | null;
  /** The name that it is stored under. */
  file_name: string | null;
  /** In bytes. */
  file_size: number | null;
  /** Its media type. */
  mime_type: string | null;
  /** ISO 8601. */
  expires_at: string | null;
}

/** What the files host knows of an upload. Only `done` proves anything. */
export type UploadReceipt =
  | { upload_id: string; state: "done"; file: UploadedFile }
  | { upload_id: string; state: "outcome_unknown" };

export const fileSchema: z.ZodMiniType<UploadedFile> = z.looseObject({
  file_url: z.string().check(z.minLength(1)),
  file_id: lenient(z.string()),
  file_name: lenient(z.string()),
  file_size: lenient(z.number()),
  mime_type: lenient(z.string()),
  expires_at: lenient(z.string()),
});

const receiptSchema = z.object({
  state: z.string(),
  result_verified: lenient(z.boolean()),
  file: lenient(fileSchema),
});

/** A request to the files host, and the `data` of its answer. An OAuth token never goes there; an upload token does. */
export async function requestFiles<T>(
  call: Call,
  path: string,
  schema: z.ZodMiniType<T>,
  request: Partial<HttpRequest> = {},
): Promise<T> {
  if (!call.filesBaseUrl)
    throw invalid(
      "filesBaseUrl",
      "Is needed for files, since baseUrl is not EvoLink's and its key must not go to EvoLink's files host.",
    );
  const credential = await requireKey(call);
  const key = request.key ?? (isOAuth(call, credential) ? await uploadToken(call) : credential);
  const url = `${call.filesBaseUrl}/api/v1/files/${path}`;
  return (await requestJson(call, { ...request, url, key }, z.object({ data: schema }))).data as T;
}

export async function readReceipt(call: Call, upload_id: string): Promise<UploadReceipt> {
  const read = (key?: string): Promise<z.output<typeof receiptSchema>> =>
    requestFiles(call, `upload-receipts/${segment(upload_id, "upload_id")}`, receiptSchema, {
      key,
    });
  try {
    // Whether an API key may read receipts, or needs an upload token for it, is not documented.
    const { state, result_verified, file } = await read().catch(async (error: unknown) => {
      if (hasStatus(error, 401, 403)) return read(await uploadToken(call));
      throw error;
    });
    if (state === "done" && result_verified && file) return { upload_id, state, file };
  } catch (error) {
    // No receipt, or a deployment without them. Neither says that the upload failed.
    if (!hasStatus(error, 404, 405)) throw error;
  }
  return { upload_id, state: "outcome_unknown" };
}

export async function deleteUpload(call: Call, fileId: string): Promise<void> {
  await requestFiles(call, segment(fileId, "file_id"), z.optional(z.unknown()), {
    method: "DELETE",
  });
}

async function uploadToken(call: Call): Promise<string> {
  const schema = z.object({ upload_token: z.string().check(z.regex(/^[!-~]+$/)) });
  return (
    await requestJson(
      call,
      { method: "POST", url: `${call.baseUrl}/v1/files/upload-token` },
      schema,
    )
  ).upload_token;
}

function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(Number(error.details.code ?? error.status));
}
