import type { Problem } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import { CHUNK_BYTES, MAX_FILE_BYTES } from "./operations/files.js";

/** The ids of the service's 32 utilities. Any other string is allowed too. */
export type UtilityName =
  | `${"compress" | "convert" | "resize" | "crop" | "rotate" | "grid-cut"}-image`
  | `batch-${"convert" | "resize" | "crop" | "rotate"}-images`
  | `${"" | "batch-"}${"watermark" | "image-metadata" | "color-palette" | "image-hash"}`
  | "compress-image-stream"
  | "batch-compress"
  | "heic-to-webp"
  | "join-images"
  | "favicon-generator"
  | "remove-image-metadata"
  | "image-similarity"
  | "image-diff"
  | "compress-video"
  | "extract-audio"
  | "video-thumbnail"
  | "video-to-gif"
  | "gif-to-frames"
  | "ip-geo"
  | (string & {});

export interface FileFacts {
  field: string;
  name: string;
  mime_type: string;
  size: number;
}

export interface Limits {
  files: number;
  fileBytes: number;
  totalBytes: number;
}

/** Every reference counts, a repeated one too. */
export function checkLimits(files: FileFacts[], limits: Limits): Problem[] {
  const mib = (bytes: number): string => `${Number((bytes / CHUNK_BYTES).toFixed(2))} MiB`;
  const total = files.reduce((sum, { size }) => sum + size, 0);
  const problems = files
    .filter(({ size }) => size > limits.fileBytes)
    .map(({ field, name }) => ({
      path: `files.${field}`,
      message: `${name} is larger than the limit of ${mib(limits.fileBytes)}.`,
    }));
  if (files.length > limits.files)
    problems.push({
      path: "files",
      message: `At most ${limits.files} files; this has ${files.length}.`,
    });
  if (total > limits.totalBytes)
    problems.push({
      path: "files",
      message: `Together larger than the limit of ${mib(limits.totalBytes)}.`,
    });
  return problems;
}

/** The reference says what `get_utility_schema` tells, but not how it spells it. What is not recognised is left to the service. */
export function checkUtility(
  schema: JsonObject,
  files: FileFacts[],
  parameters: JsonObject,
): Problem[] {
  const limits = {
    files: limitIn(schema.limits, /^max(files?|filecount|count)$/),
    fileBytes: limitIn(
      schema.limits,
      /^max(per)?(file)?(size|bytes|sizebytes|mi?b|sizemi?b)(perfile)?$/,
    ),
    totalBytes: Math.min(limitIn(schema.limits, /^maxtotal/), MAX_FILE_BYTES),
  };
  if (!Array.isArray(schema.fields)) return checkLimits(files, limits);
  const fields = schema.fields.filter(isObject);
  const allowed = fields.filter(takesFiles).map(({ name }) => name);
  const strays = [...new Set(files.map(({ field }) => field))].filter(
    (field) => !allowed.includes(field),
  );
  return [
    ...strays.map((field) => ({
      path: `files.${field}`,
      message: `This utility takes files in: ${allowed.join(", ") || "no field"}.`,
      allowed,
    })),
    ...fields.flatMap((field) =>
      takesFiles(field) ? checkField(field, files) : checkParameter(field, parameters),
    ),
    ...checkLimits(files, limits),
  ];
}

function takesFiles({ type, kind }: JsonObject): boolean {
  return /file/i.test(String(type ?? kind));
}

function checkParameter(field: JsonObject, parameters: JsonObject): Problem[] {
  const isMissing =
    field.required === true &&
    field.default === undefined &&
    parameters[String(field.name)] === undefined;
  return isMissing ? [{ path: `parameters.${field.name}`, message: "Is required." }] : [];
}

function checkField(
  { name, required, multiple, accept, formats }: JsonObject,
  all: FileFacts[],
): Problem[] {
  const path = `files.${name}`;
  const files = all.filter(({ field }) => field === name);
  if (required === true && files.length === 0) return [{ path, message: "Is required." }];
  if (multiple === false && files.length > 1) return [{ path, message: "Takes one file." }];
  const allowed = String(accept ?? formats ?? "*/*")
    .toLowerCase()
    .split(/\s*,\s*/);
  const refused = files.filter((file) => !allowed.some((format) => hasFormat(file, format)));
  return refused.map((file) => ({
    path,
    message: `${file.name} is ${file.mime_type}; this takes ${allowed.join(", ")}.`,
    allowed,
  }));
}

/** A format may be a media type, a wildcard or an extension. */
function hasFormat({ name, mime_type }: FileFacts, format: string): boolean {
  if (format.includes("/")) return mime_type.startsWith(format.replace(/\*.*/, ""));
  const extension = format.replace(/^\./, "");
  return (
    name.toLowerCase().endsWith(`.${extension}`) ||
    mime_type.endsWith(`/${extension.replace("jpg", "jpeg")}`)
  );
}

function limitIn(limits: unknown, name: RegExp): number {
  for (const [key, value] of Object.entries(Object(limits))) {
    const squashed = key.toLowerCase().replaceAll("_", "");
    if (typeof value === "number" && name.test(squashed))
      return /mi?b/.test(squashed) ? value * CHUNK_BYTES : value;
  }
  return Number.POSITIVE_INFINITY;
}
