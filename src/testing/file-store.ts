import { toUint8Array } from "js-base64";
import { type JsonObject, parseJson } from "../core/json.js";
import { typeOfName } from "../files/media-file.js";
import { type Exchange, HOUR_MS, json, noRoute, type World } from "./exchange.js";
import { SAMPLES } from "./media.js";

interface StoredFile {
  record: JsonObject;
  blob: Blob;
  expiresAt: number;
}

type Received = { blob: Blob; fields: JsonObject } | [code: number, message: string];

const MAX_FILES = 2000;
const MAX_BYTES = 100_000_000;
const TOKEN_MS = 60_000;

/** The files host. A URL upload fetches nothing: it stores a sample of the type that the URL's extension names. */
export class FileStore {
  readonly #world: World;
  readonly #files = new Map<string, StoredFile>();
  readonly #receipts = new Map<string, JsonObject>();
  #count = 0;

  constructor(world: World) {
    this.#world = world;
  }

  token(): Response {
    const expiresAt = this.#world.now() + TOKEN_MS;
    return json({ upload_token: `evup_${expiresAt}`, expires_at: Math.floor(expiresAt / 1000) });
  }

  /** A refusal, if the credential is no good here. */
  authenticate({ credential }: Exchange): Response | undefined {
    const hasExpired =
      credential.startsWith("evup_") && Number(credential.slice(5)) < this.#world.now();
    return !credential || hasExpired ? this.#refuse(401, "Unauthorized.") : undefined;
  }

  async upload(exchange: Exchange): Promise<Response> {
    const received = await receive(exchange).catch(
      (): Received => [400, "The body cannot be read."],
    );
    if (Array.isArray(received)) return this.#refuse(...received);
    const { blob, fields } = received;
    if (blob.size > MAX_BYTES) return this.#refuse(40001, "The file is too large.");
    if (!/^(image\/(jpeg|png|gif|webp)$|audio\/|video\/)/.test(blob.type))
      return this.#refuse(40002, "That type of file is not accepted.");

    const { now, quirks } = this.#world;
    const file_id = `file_${++this.#count}`;
    const file_name = String(fields.file_name ?? `${file_id}.${blob.type.split("/")[1]}`);
    const upload_path = String(fields.upload_path ?? blob.type.split("/")[0]);
    const location = [...(quirks.stableUploadUrls ? [] : [file_id]), upload_path, file_name].join(
      "/",
    );
    if (!this.#files.has(location) && this.#files.size >= MAX_FILES)
      return this.#refuse(40003, "The file quota is full.");

    const expiresAt = now() + quirks.uploadHours * HOUR_MS;
    const file_url = `${exchange.linkOrigin}/files/${location.split("/").map(encodeURIComponent).join("/")}`;
    const times = {
      upload_time: new Date(now()).toISOString(),
      expires_at: new Date(expiresAt).toISOString(),
    };
    const record = {
      file_id,
      file_name,
      file_size: blob.size,
      mime_type: blob.type,
      upload_path,
      file_url,
      ...times,
    };
    this.#files.set(location, { record, blob, expiresAt });
    if (!blob.type.startsWith("image/")) await this.#measure(file_url, blob);
    this.#receipts.set(exchange.request.headers.get("x-evo-upload-id") ?? "", record);
    return succeed(record);
  }

  receipt(exchange: Exchange): Response {
    const { receipts } = this.#world.quirks;
    if (receipts === "upload_token" && !exchange.credential.startsWith("evup_"))
      return this.#refuse(401, "An upload token is needed.");
    const file = receipts !== "nobody" && this.#receipts.get(exchange.parameter);
    return file
      ? succeed({ upload_id: exchange.parameter, state: "done", result_verified: true, file })
      : noRoute(exchange);
  }

  manage(exchange: Exchange): Response {
    const { parameter, request, url } = exchange;
    const files = this.#live();
    if (parameter === "quota") {
      return succeed({
        user_group: "default",
        used_files: files.length,
        max_files: MAX_FILES,
        remain_files: MAX_FILES - files.length,
        is_custom: false,
        quota_reason: "",
      });
    }
    if (!this.#world.quirks.fileManagement) return noRoute(exchange);
    if (request.method === "DELETE") {
      const [location = ""] = files.find(([, { record }]) => record.file_id === parameter) ?? [];
      return this.#files.delete(location)
        ? succeed(undefined)
        : this.#refuse(404, "There is no such file.");
    }
    const size = Number(url.searchParams.get("pageSize") ?? 20);
    const start = (Number(url.searchParams.get("page") ?? 1) - 1) * size;
    const page = files.slice(start, start + size).map(([, { record }]) => record);
    return succeed({
      total: files.length,
      files: page.map(({ file_id, file_name, file_size, upload_time }) => ({
        file_id,
        file_name,
        file_size,
        upload_time,
      })),
    });
  }

  serve({ parameter }: Exchange): Response {
    const blob = new Map(this.#live()).get(parameter)?.blob;
    return blob
      ? new Response(blob, { headers: { "content-type": blob.type } })
      : new Response("Not found", { status: 404 });
  }

  /** As the service does, so that a model is charged by what its clips really hold. */
  async #measure(link: string, blob: Blob): Promise<void> {
    const { createProbe } = await import("../media/index.js");
    const info = await createProbe()(blob).catch(() => undefined);
    if (info) this.#world.clips.set(link, info);
  }

  #live(): [string, StoredFile][] {
    for (const [location, { expiresAt }] of this.#files)
      if (expiresAt < this.#world.now()) this.#files.delete(location);
    return [...this.#files];
  }

  #refuse(code: number, msg: string): Response {
    const status = code < 600 ? code : 400;
    return json(
      { success: false, code, msg },
      this.#world.quirks.filesRefuseWith200 ? 200 : status,
    );
  }
}

function succeed(data: unknown): Response {
  return json({ success: true, code: 200, msg: "ok", data });
}

async function receive({ request, parameter }: Exchange): Promise<Received> {
  if (parameter === "stream") {
    const { file, ...fields } = Object.fromEntries(await request.formData());
    return typeof file === "object" ? { blob: file, fields } : [400, "The part `file` is missing."];
  }
  const fields: JsonObject = Object(parseJson(await request.text()));
  if (parameter === "base64") {
    const [, type = "", data = ""] =
      /^(?:data:([^;,]*);base64,)?(.*)$/s.exec(String(fields.base64_data)) ?? [];
    return { blob: new Blob([toUint8Array(data)], { type }), fields };
  }
  const type = typeOfName(new URL(String(fields.file_url)).pathname) ?? "image/png";
  return {
    blob: new Blob([SAMPLES[type.split("/")[0] as keyof typeof SAMPLES].bytes()], { type }),
    fields,
  };
}
