import { isValid, toUint8Array } from "js-base64";
import { invalid } from "../core/errors.js";
import { checkSize, decodedSize } from "./media-file.js";

// The type may list codecs, with commas between them.
const HEADER = /^data:(.{0,255}?);base64,/i;

export function base64Of(link: string): string {
  return link.replace(HEADER, "").replace(/\s/g, "");
}

export function decodeDataUrl(link: string): Blob {
  const type = HEADER.exec(link)?.[1];
  if (type === undefined) throw invalid("source", "A data URL must be in base64.");
  const base64 = base64Of(link);
  checkSize(decodedSize(base64), "source");
  if (!isValid(base64)) throw invalid("source", "The data is not valid base64.");
  return new Blob([toUint8Array(base64)], { type });
}
