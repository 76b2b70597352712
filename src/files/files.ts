import * as z from "zod/mini";
import { integer, lenient, parseArguments, text } from "../core/arguments.js";
import { type CallOptions, runCall } from "../http/call.js";
import { withQuery } from "../http/request.js";
import { download } from "./download.js";
import {
  deleteUpload,
  readReceipt,
  requestFiles,
  type UploadedFile,
  type UploadReceipt,
} from "./files-host.js";
import type { FilesContext } from "./probe.js";
import { type UploadParams, type UploadSource, upload } from "./upload.js";

/** One page of the account's uploads. */
export interface FileList {
  /** How many there are in all. */
  total: number | null;
  /** This page. */
  files: {
    file_id: string;
    file_name: string | null;
    file_size: number | null;
    upload_time: string | null;
  }[];
}

/** How many files the account may keep. Uploads fail once none remain. */
export interface FileQuota {
  /** Stored now. */
  used_files: number;
  /** The limit. */
  max_files: number;
  /** What is left. */
  remain_files: number;
}

const pageSchema = z.strictObject({
  page: z._default(integer(1), 1),
  page_size: z._default(integer(1, 100), 20),
});

const listedFile = z.looseObject({
  file_id: z.string(),
  file_name: lenient(z.string()),
  file_size: lenient(z.number()),
  upload_time: lenient(z.string()),
});
const listSchema = z.object({ total: lenient(z.number()), files: z.nullish(z.array(listedFile)) });
const quotaSchema = z.looseObject({
  used_files: z.number(),
  max_files: z.number(),
  remain_files: z.number(),
});

/** Reference files in, results out. None of it is billed. */
export class Files {
  readonly #context: FilesContext;

  /** @internal */
  constructor(context: FilesContext) {
    this.#context = context;
  }

  /**
   * Stores a JPEG, PNG, GIF, WebP, audio or video file of up to 95 MiB, for about 72 hours. A
   * stream is read into memory first.
   *
   * @example
   * ```ts
   * const { file_url } = await evolink.files.upload(await fileFromPath("cup.png"));
   * ```
   */
  upload(
    source: UploadSource,
    params: UploadParams = {},
    options?: CallOptions,
  ): Promise<UploadedFile> {
    return runCall(this.#context, options, (call) => upload(call, source, params));
  }

  /**
   * Asks what became of an upload whose answer was lost, by its `upload_id`.
   *
   * @example
   * ```ts
   * const { state } = await evolink.files.receipt("my-upload-0000001");
   * ```
   */
  receipt(uploadId: string, options?: CallOptions): Promise<UploadReceipt> {
    return runCall(this.#context, options, (call) =>
      readReceipt(call, parseArguments(text(1, 128), uploadId, "upload_id")),
    );
  }

  /**
   * Lists uploads, 20 a page by default and at most 100.
   *
   * @example
   * ```ts
   * const { files, total } = await evolink.files.list({ page_size: 100 });
   * ```
   */
  list(
    params: { page?: number; page_size?: number } = {},
    options?: CallOptions,
  ): Promise<FileList> {
    return runCall(this.#context, options, async (call) => {
      const { page, page_size } = parseArguments(pageSchema, params);
      const { total, files } = await requestFiles(
        call,
        withQuery("list", { page, pageSize: page_size }),
        listSchema,
      );
      return { total, files: files ?? [] };
    });
  }

  /**
   * Deletes an upload, which frees its place in the quota.
   *
   * @example
   * ```ts
   * await evolink.files.delete("file_9f2c");
   * ```
   */
  delete(fileId: string, options?: CallOptions): Promise<void> {
    return runCall(this.#context, options, (call) =>
      deleteUpload(call, parseArguments(text(1, 256), fileId, "file_id")),
    );
  }

  /**
   * Reads the file quota.
   *
   * @example
   * ```ts
   * const { remain_files } = await evolink.files.quota();
   * ```
   */
  quota(options?: CallOptions): Promise<FileQuota> {
    return runCall(this.#context, options, (call) => requestFiles(call, "quota", quotaSchema));
  }

  /**
   * Streams a result link, without the API key. `signal` and `timeoutMs` cover the body too, and a
   * stalled body fails.
   *
   * @example
   * ```ts
   * const { results } = await evolink.tasks.wait(taskId);
   * for (const { url } of results) console.log(await (await evolink.files.download(url)).blob());
   * ```
   */
  download(url: string | URL, options?: CallOptions): Promise<Response> {
    return runCall(this.#context, options, (call) => download(call, url, options?.signal));
  }
}
