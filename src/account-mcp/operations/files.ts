import * as z from "zod/mini";
import { integer, text } from "../../core/arguments.js";
import { decodedSize } from "../../files/media-file.js";
import { gives, type Items, list, type Open, optional, read, upTo, write } from "./operation.js";

export const CHUNK_BYTES = 1024 * 1024;
export const MAX_FILE_BYTES = 250 * CHUNK_BYTES;

/** A private file of the account. Its `id` is a `file_id`. */
export type AccountFile = Open<{
  id: string;
  name: string;
  mime_type: string;
  size: number;
  status: string;
  expires_at: string;
  sha256: string | null;
}>;

const fileId = text(1, 100);

export const fileOperations = {
  upload_image: write("models:invoke files:write", { file_id: text(0, 100) }),
  upload_media: write("files:write", {
    file_ids: list(fileId, 20).check(z.minLength(1)),
    kind: z.enum(["image", "video", "audio"]),
  }),
  begin_upload: write(
    "files:write",
    { name: text(1, 180), mime_type: text(0, 120), size: integer(1, MAX_FILE_BYTES) },
    gives<AccountFile>(),
  ),
  upload_chunk: write(
    "files:write",
    {
      file_id: fileId,
      index: integer(0, 249),
      data: text(0, 1_398_104).check(
        z.refine((data) => decodedSize(data) <= CHUNK_BYTES, "At most 1 MiB, decoded"),
      ),
    },
    gives<{ file_id: string; index: number; received: true }>(),
  ),
  finish_upload: write(
    "files:write",
    { file_id: fileId, sha256: optional(z.string().check(z.regex(/^[a-f0-9]{64}$/))) },
    gives<AccountFile>(),
  ),
  get_artifact: read(
    "files:write",
    { file_id: fileId, offset: optional(integer(0)), length: optional(integer(1, CHUNK_BYTES)) },
    gives<
      Partial<AccountFile> & {
        download_url?: string;
        data?: string;
        offset?: number;
        next_offset?: number | null;
      }
    >(),
  ),
  list_utilities: read(
    "models:read",
    { query: upTo(100) },
    gives<Items<{ id: string; body_kind: string; response_kind: string }>>(),
  ),
  get_utility_schema: read(
    "models:read",
    { utility: text(0, 100) },
    gives<{ fields?: unknown; limits?: unknown; access?: unknown }>(),
  ),
  run_utility: write(
    "utilities:invoke",
    {
      utility: text(0, 100),
      parameters: optional(
        z.record(z.string(), z.union([text(0, 10_000), z.number(), z.boolean()])),
      ),
      files: optional(z.record(z.string(), list(text(0, 100), 20))),
    },
    gives<{ status: number | string; result?: unknown; artifact?: AccountFile }>(),
  ),
};
