import { messageOf, toEvoLinkError } from "../core/errors.js";
import { startHash } from "../core/hash.js";
import type { JsonObject } from "../core/json.js";
import type { PublicFile } from "../core/public.js";
import { MAX_UPLOAD_BYTES, toMediaFile } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { measure } from "../files/probe.js";
import { uploadFile } from "../files/upload.js";
import { uploadId, uploadTable } from "../jobs/uploads.js";
import { CUT_SHORT } from "../media/bytes.js";
import { measurePicture } from "../media/picture.js";
import { raiseAlert } from "../orders/alerts.js";
import { alreadyRead, bodyOf } from "./body.js";
import { describeFormats } from "./check-file.js";
import { badInput, PublicError } from "./refusal.js";
import type { Visit } from "./visit.js";
import { noteOnDefault, today } from "./visit.js";

/** For this long, the same file is not uploaded again. */
const SAME_UPLOAD_MS = 86_400_000;
/** The browser's client says here how large the file is, since a host may cut it short and correct `Content-Length`. */
const SIZE_HEADER = "x-evolink-size";

/** Measures and uploads a request's body. The id follows from the content, so a repeat gives the same one. */
export async function receiveUpload(
  visit: Visit,
  request: Request,
  query: JsonObject,
): Promise<PublicFile> {
  const { call, user } = visit;
  const mostBytes = Math.min(visit.limits.uploadBytes, MAX_UPLOAD_BYTES);
  const stated = Number(request.headers.get(SIZE_HEADER) ?? request.headers.get("content-length"));
  const tooLarge = fileTooLarge(
    `Must be at most ${mostBytes} bytes.`,
    noteOnDefault(visit, "uploadBytes"),
  );
  if (stated > mostBytes) throw tooLarge;
  const body = bodyOf(request);

  // It is counted before it is read, and the count is given back unless it is uploaded.
  const uncount = await countUpload(visit);
  let isUploaded = false;
  try {
    const { blob, digest } = await readFile(body, mostBytes, tooLarge);
    if (blob.size === 0 && stated > 0) throw alreadyRead();
    if (blob.size < stated)
      throw fileTooLarge(
        `Only ${blob.size} of its ${stated} bytes arrived, so the host takes no more than that.`,
      );
    const file_id = `upload:${digest.slice(0, 40)}`;
    const id = uploadId(user, file_id);
    const now = call.clock.now();
    const known = await uploadTable(call).lookUp(id);
    const earlier = known.record?.file;
    if (earlier && now - earlier.uploaded_at < SAME_UPLOAD_MS)
      return describe(file_id, earlier.measured);

    const found = await measureUpload(visit, blob);
    const media = await toMediaFile(blob, "file", found.mime_type).catch(() => {
      const field = visit.offers
        .get(`${query.offer}`)
        ?.fields.find(({ name }) => name === query.field);
      const formats = field?.kind
        ? describeFormats(field)
        : "a JPEG, PNG, GIF or WebP picture, a sound or a video";
      throw badInput({ field: "file", message: `Must be ${formats}.` });
    });
    const uploaded = await uploadFile(call, media, {}).catch((error) => alertIfFull(visit, error));
    isUploaded = true;
    const measured = { ...found, mime_type: media.blob.type, bytes: blob.size };
    const file = { link: uploaded.file_url, file_id: uploaded.file_id, uploaded_at: now, measured };
    const account = call.account.owners?.[0];
    await uploadTable(call).upsert(
      id,
      (old) => ({ created_at: now, ...old, version: 2, id, account, file }),
      known,
    );
    return describe(file_id, measured);
  } finally {
    if (!isUploaded) await uncount().catch(() => undefined);
  }
}

/** A user's uploads in a day are stored as a budget, on a record that has only their count. */
async function countUpload(visit: Visit): Promise<() => Promise<unknown>> {
  const { call, user, limits } = visit;
  const table = uploadTable(call);
  const counter = table.tag("uploads", user, today(visit));
  const add = (more: number, limit: number | null): ReturnType<typeof table.upsert> =>
    table.upsert(counter, (old) => {
      const count = (old?.count ?? 0) + more;
      return {
        version: 2,
        id: "",
        created_at: call.clock.now(),
        counter,
        count,
        limits: { [counter]: limit },
      };
    });
  if ((await add(1, limits.uploadsPerDay)).result === "stored") return () => add(-1, null);
  throw new PublicError(
    "limit_reached",
    `You have uploaded as many files as a day allows.${noteOnDefault(visit, "uploadsPerDay")}`,
  );
}

/** Each piece is hashed and made a Blob as it comes, so the file is in memory once. */
async function readFile(
  body: ReadableStream<Uint8Array>,
  mostBytes: number,
  tooLarge: Error,
): Promise<{ blob: Blob; digest: string }> {
  const [hash, parts]: [ReturnType<typeof startHash>, Blob[]] = [startHash(), []];
  let size = 0;
  const write = (piece: Uint8Array): void => {
    size += piece.byteLength;
    if (size > mostBytes) throw tooLarge;
    hash.update(piece);
    parts.push(new Blob([piece as BlobPart]));
  };
  await body.pipeTo(new WritableStream({ write }));
  return { blob: new Blob(parts), digest: hash.finish() };
}

/** A picture is measured with or without a probe. Of a failure, only whether the file is cut short is kept. */
async function measureUpload({ call }: Visit, blob: Blob): Promise<Measured> {
  const found: Measured = call.probe
    ? await measure(call, blob)
    : await measurePicture(blob).then(
        (picture) => ({ ...picture }),
        (error) => ({ failure: messageOf(error) }),
      );
  return {
    ...found,
    failure:
      found.failure && (found.failure.includes(CUT_SHORT) ? CUT_SHORT : "It cannot be read."),
  };
}

async function alertIfFull({ call }: Visit, error: unknown): Promise<never> {
  const message =
    "The account's quota of uploads at EvoLink is full, so nobody can upload. Delete some with files.delete.";
  if (toEvoLinkError(error).code === "file_quota_exceeded")
    await raiseAlert(call, { code: "upload_quota_full", message });
  throw error;
}

function fileTooLarge(message: string, note = ""): PublicError {
  return new PublicError("file_too_large", `The file is too large. ${message}${note}`, [
    { field: "file", message },
  ]);
}

function describe(
  file_id: string,
  { mime_type = "", seconds = null, width = null, height = null }: Measured,
): PublicFile {
  return { file_id, mime_type, seconds, width, height };
}
