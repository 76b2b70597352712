import * as z from "zod/mini";
import type { EvoLink } from "../client/client.js";
import { integer, parseArguments } from "../core/arguments.js";
import { isTransient } from "../core/error-codes.js";
import { type ErrorJson, EvoLinkError, invalid, toEvoLinkError } from "../core/errors.js";
import { hashJson, hashText, randomId } from "../core/hash.js";
import type { UploadedFile } from "../files/files-host.js";
import { checkSize, MAX_UPLOAD_BYTES, typeOfName } from "../files/media-file.js";
import { type UploadParams, uploadParamsSchema } from "../files/upload.js";
import type { CallOptions } from "../http/call.js";
import { parseUrl } from "../http/urls.js";

/** How to set up a relay. */
export interface RelayOptions {
  /** Where `handle` is served, as an uploader sees it, such as `https://mcp.example.com/uploads`. */
  baseUrl: string;
  /** Uploads remembered at once. Default: 1000. */
  maxEntries?: number;
  /** Uploads received at once. Each is held in memory. Default: 2. */
  maxConcurrent?: number;
}

/** A one-use address for one file. */
export interface PreparedUpload {
  /** For `status`. It does not authorise the upload. */
  upload_id: string;
  /** Anyone who has it can use it, once. */
  upload_url: string;
  /** Always `PUT`. */
  method: "PUT";
  /** For a POSIX shell in the file's folder. */
  command: string;
  /** 95 MiB. */
  max_bytes: number;
  /** ISO 8601; 15 minutes on. */
  expires_at: string;
}

/** Where an upload stands. Its file's members are there only when it is `done`. */
export interface UploadStatus extends Partial<UploadedFile> {
  /** As prepared. */
  upload_id: string;
  /** `outcome_unknown` means that the files host may have the file, but has not confirmed it. */
  state: "waiting" | "uploading" | "done" | "failed" | "expired" | "outcome_unknown";
  /** Why it is not done. */
  error?: ErrorJson;
}

/** Lets an agent send a local file to a remote server without putting it in a tool call. Its state lives in one process. */
export interface UploadRelay {
  /**
   * Serve this under `baseUrl`.
   *
   * @example
   * ```ts
   * const serve = (relay: UploadRelay, request: Request) => relay.handle(request);
   * ```
   */
  handle: (request: Request) => Promise<Response>;
  /**
   * Makes an address. The file is uploaded with `client`, which is by default the relay's own.
   *
   * @example
   * ```ts
   * const address = (relay: UploadRelay) => relay.prepare({ file_name: "cup.png" }).upload_url;
   * ```
   */
  prepare: (
    params: { file_name: string; upload_path?: string },
    client?: EvoLink,
  ) => PreparedUpload;
  /**
   * Tells where an upload stands. One that the relay has forgotten is looked up by its receipt. Another client's is `upload_not_found`.
   *
   * @example
   * ```ts
   * const isDone = async (relay: UploadRelay, id: string) => (await relay.status(id)).state === "done";
   * ```
   */
  status: (uploadId: string, options?: CallOptions, client?: EvoLink) => Promise<UploadStatus>;
}

interface Entry {
  status: UploadStatus;
  tokenHash: string;
  client: EvoLink;
  params: UploadParams;
  createdAt: number;
}

const ADDRESS_MS = 15 * 60_000;
const MEMORY_MS = 60 * 60_000;
const OWNER_DIGITS = 16;
/** Stands for a tenant that has only a function for its token. */
const tokenOwners = new WeakMap<object, string>();

const optionsSchema = z.strictObject({
  baseUrl: z
    .string()
    .check(
      z.refine((url) => /^https?:$/.test(parseUrl(url)?.protocol ?? ""), "Must be an http(s) URL"),
    ),
  maxEntries: z._default(integer(1), 1000),
  maxConcurrent: z._default(integer(1), 2),
});

/** Creates the relay behind `prepare_upload` and `get_upload`. */
export function createUploadRelay(client: EvoLink, options: RelayOptions): UploadRelay {
  const { baseUrl, maxEntries, maxConcurrent } = parseArguments(optionsSchema, options);
  const entries = new Map<string, Entry>();
  const countIn = (state: UploadStatus["state"]): number =>
    [...entries.values()].filter(({ status }) => status.state === state).length;

  function sweep(): void {
    for (const [id, { status, createdAt }] of entries) {
      if (status.state === "waiting" && Date.now() - createdAt >= ADDRESS_MS)
        status.state = "expired";
      if (Date.now() - createdAt >= MEMORY_MS) entries.delete(id);
    }
  }

  function makeRoom(): void {
    if (entries.size < maxEntries) return;
    const ended = [...entries.values()].find(
      ({ status }) => status.state !== "waiting" && status.state !== "uploading",
    );
    if (!ended)
      throw new EvoLinkError(`${maxEntries} uploads are already open.`, {
        code: "too_many_uploads",
        next_step: "Use one, or wait until one expires.",
      });
    entries.delete(ended.status.upload_id);
  }

  const prepare: UploadRelay["prepare"] = (given, uploader = client) => {
    const upload_id = uploadIdFor(uploader, randomId());
    const { file_name = "", upload_path = `uploads/${upload_id}` } = parseArguments(
      uploadParamsSchema,
      given,
    );
    const type = typeOfName(file_name);
    if (!type)
      throw invalid(
        "file_name",
        "Must end in the extension of a JPEG, PNG, GIF, WebP, audio or video file.",
      );
    sweep();
    makeRoom();
    const token = randomId() + randomId();
    const params = {
      upload_id,
      file_name,
      upload_path,
      mime_type: type.startsWith("image/") ? undefined : type,
    };
    entries.set(upload_id, {
      status: { upload_id, state: "waiting" },
      tokenHash: hashText(token),
      params,
      client: uploader,
      createdAt: Date.now(),
    });
    const upload_url = `${baseUrl.replace(/\/+$/, "")}/${upload_id}.${token}`;
    const command = `curl --fail-with-body --globoff --upload-file ${quote(`./${file_name}`)} ${quote(upload_url)}`;
    return {
      upload_id,
      upload_url,
      method: "PUT",
      command,
      max_bytes: MAX_UPLOAD_BYTES,
      expires_at: new Date(Date.now() + ADDRESS_MS).toISOString(),
    };
  };

  const handle: UploadRelay["handle"] = async (request) => {
    sweep();
    const [, id = "", token = ""] = /\/(up_\w+)\.(\w+)$/.exec(new URL(request.url).pathname) ?? [];
    const entry = entries.get(id);
    if (entry?.tokenHash !== hashText(token))
      return Response.json({ error: "There is no such upload." }, { status: 404 });
    if (request.method !== "PUT")
      return Response.json({ error: "Use PUT." }, { status: 405, headers: { allow: "PUT" } });
    if (entry.status.state !== "waiting")
      return Response.json(
        { error: `This upload is ${entry.status.state}.` },
        { status: entry.status.state === "expired" ? 410 : 409 },
      );
    if (countIn("uploading") >= maxConcurrent)
      return Response.json(
        { error: "Busy. Send it again." },
        { status: 429, headers: { "retry-after": "5" } },
      );
    entry.status.state = "uploading";
    entry.status = await forward(request, entry);
    return Response.json(entry.status, { status: httpStatusOf(entry.status) });
  };

  const status: UploadRelay["status"] = async (upload_id, callOptions, asker = client) => {
    sweep();
    if (upload_id !== uploadIdFor(asker, upload_id.slice("up_".length, -OWNER_DIGITS)))
      throw new EvoLinkError(`There is no upload ${upload_id}.`, {
        code: "upload_not_found",
        next_step: "Use the upload_id that prepare_upload gave.",
      });
    const known = entries.get(upload_id)?.status ?? { upload_id, state: "outcome_unknown" };
    if (known.state !== "outcome_unknown") return { ...known };
    const receipt = await asker.files.receipt(upload_id, callOptions).catch(() => undefined);
    return receipt?.state === "done" ? { ...receipt.file, upload_id, state: "done" } : { ...known };
  };

  return { handle, prepare, status };
}

/** An id ends in a hash that only its own client can repeat, so no other can ask for it, even by its receipt. */
function uploadIdFor(client: EvoLink, random: string): string {
  const { accountId, apiKey, tenantOn } = client.getContext();
  const isUnnamedTenant = typeof apiKey === "function" && tenantOn !== undefined;
  if (isUnnamedTenant && !tokenOwners.has(apiKey)) tokenOwners.set(apiKey, randomId());
  const key = typeof apiKey === "function" ? tokenOwners.get(apiKey) : apiKey;
  const owner = accountId === undefined ? [key] : accountId;
  return `up_${random}${hashJson([random, owner]).slice(0, OWNER_DIGITS)}`;
}

async function forward(
  request: Request,
  { status: { upload_id }, params, client: { files } }: Entry,
): Promise<UploadStatus> {
  try {
    checkSize(Number(request.headers.get("content-length") ?? Number.NaN), "body");
    return {
      ...(await files.upload(request.body ?? new Blob(), params, { timeoutMs: ADDRESS_MS })),
      upload_id,
      state: "done",
    };
  } catch (error) {
    return {
      upload_id,
      state: isTransient(toEvoLinkError(error)) ? "outcome_unknown" : "failed",
      error: toEvoLinkError(error).toJSON(),
    };
  }
}

function httpStatusOf({ state, error }: UploadStatus): number {
  if (error?.code === "file_too_large") return 413;
  return { done: 200, failed: 400 }[state as string] ?? 502;
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
