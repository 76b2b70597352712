import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { fromUint8Array, toUint8Array } from "js-base64";
import { EvoLinkError, invalid, toEvoLinkError, withFields } from "../core/errors.js";
import { hashBlob, hashJson } from "../core/hash.js";
import { typeOfBytes } from "../files/media-file.js";
import { callBack } from "../http/call.js";
import { checkInput, invoke } from "./invoke.js";
import { type AccountFile, CHUNK_BYTES, MAX_FILE_BYTES } from "./operations/files.js";
import type { AccountOptions, Session } from "./session.js";
import { complete, idIn, step } from "./settle.js";

/** A file to upload. Its name defaults to a `File`'s own, and its type to the Blob's, else to what the bytes say. */
export type LocalFile =
  Blob | Uint8Array | { data: Blob | Uint8Array; name?: string; mime_type?: string };

/** How far an upload has come. Plain JSON: pass the last one as `resume` to go on from there. */
export interface UploadProgress {
  /** The upload's key. */
  idempotencyKey: string;
  /** The file being filled. */
  file_id: string;
  /** Of the whole content. */
  sha256: string;
  /** Chunks that the service has. */
  chunks_sent: number;
  /** Chunks in all. */
  chunks: number;
}

/** How to upload. */
export interface UploadOptions extends AccountOptions {
  /** Called once the file exists, and after each chunk. */
  onProgress?: (progress: UploadProgress) => unknown;
  /** Skips the chunks that an interrupted upload of the same content had sent. */
  resume?: UploadProgress;
}

export interface Described {
  blob: Blob;
  name: string;
  mime_type: string;
  size: number;
}

export async function describeFile(file: LocalFile, path: string): Promise<Described> {
  const { data, name, mime_type } =
    "data" in Object(file)
      ? (file as Extract<LocalFile, { data: unknown }>)
      : { data: file, name: Object(file).name, mime_type: undefined };
  if (!(data instanceof Blob) && !ArrayBuffer.isView(data))
    throw invalid(path, "Must be a Blob, bytes, or { data, name, mime_type }.");
  const size = data instanceof Blob ? data.size : data.byteLength;
  if (size === 0 || size > MAX_FILE_BYTES)
    throw invalid(
      path,
      size === 0 ? "The file is empty." : "The file is larger than the limit of 250 MiB.",
    );
  const blob = data instanceof Blob ? data : new Blob([data as Uint8Array<ArrayBuffer>]);
  const type = mime_type ?? (blob.type || (await typeOfBytes(blob)) || "application/octet-stream");
  const described = {
    name: name ?? `file.${/\/(?:x-)?(\w+)$/.exec(type)?.[1] ?? "bin"}`,
    mime_type: type,
    size,
  };
  checkInput("begin_upload", described);
  return { blob, ...described };
}

/** Each step has a key that follows from the upload's key and content, so a repeat fills the same file. */
export async function uploadFile(
  session: Session,
  { blob, ...described }: Described,
  { resume, onProgress }: UploadOptions = {},
): Promise<AccountFile> {
  const digest = await hashBlob(blob);
  if (resume && resume.sha256 !== digest)
    throw invalid("options.resume", "Belongs to an upload of other content.");
  const job = step(session, hashJson([digest, described]));
  try {
    const file_id =
      resume?.file_id ??
      idIn((await complete(step(job, "begin"), "begin_upload", described)).facts, "file_id");
    const chunks = Math.ceil(blob.size / CHUNK_BYTES);
    for (let index = resume?.chunks_sent ?? 0; ; index++) {
      await callBack("onProgress", onProgress, {
        idempotencyKey: session.key,
        file_id,
        sha256: digest,
        chunks_sent: index,
        chunks,
      });
      if (index >= chunks) break;
      const bytes = new Uint8Array(
        await blob.slice(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES).arrayBuffer(),
      );
      await complete(step(job, `chunk-${index}`), "upload_chunk", {
        file_id,
        index,
        data: fromUint8Array(bytes),
      });
    }
    const { isFirst, facts } = await complete(step(job, "finish"), "finish_upload", {
      file_id,
      sha256: digest,
    });
    const file = (
      isFirst ? facts : await invoke(session, "get_artifact", { file_id })
    ) as AccountFile;
    checkDigest(file, digest);
    return file;
  } catch (error) {
    throw withFields(toEvoLinkError(error), { client_request_id: session.key });
  }
}

/** Reads a chunk only when one is wanted, and fails at the end if the digest is not the one stated. */
export function readArtifact(
  file_id: string,
  inSession: <T>(run: (session: Session) => Promise<T>) => Promise<T>,
): ReadableStream<Uint8Array> {
  const hash = sha256.create();
  let file: Partial<AccountFile> | undefined;
  let offset = 0;
  const pull = (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> =>
    inSession(async (session) => {
      file ??= await invoke(session, "get_artifact", { file_id });
      const { data, next_offset } = await invoke(session, "get_artifact", { file_id, offset });
      const bytes = toUint8Array(data ?? "");
      offset += bytes.length;
      const isLast = next_offset === null;
      if (isLast ? offset !== (file.size ?? offset) : bytes.length === 0 || next_offset !== offset)
        throw damaged("its chunks do not add up");
      hash.update(bytes);
      if (isLast) checkDigest(file, bytesToHex(hash.digest()));
      stream.enqueue(bytes);
      if (isLast) stream.close();
    });
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

function checkDigest({ sha256: stated }: Partial<AccountFile>, digest: string): void {
  if (stated && stated !== digest) throw damaged("its SHA-256 differs");
}

function damaged(reason: string): EvoLinkError {
  return new EvoLinkError(`The file did not arrive whole: ${reason}.`, {
    code: "digest_mismatch",
    next_step: "Transfer it again.",
  });
}
