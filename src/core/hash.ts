import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { sortedJson } from "./json.js";

const encoder = /* @__PURE__ */ new TextEncoder();

export function hashText(text: string): string {
  return bytesToHex(sha256(encoder.encode(text)));
}

export function hashJson(value: unknown): string {
  return hashText(sortedJson(value));
}

/** The SHA-256 of a file, read in pieces so that it is never in memory whole. */
export async function hashBlob(blob: Blob): Promise<string> {
  const hash = sha256.create();
  const reader = blob.stream().getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read())
    hash.update(piece.value);
  return bytesToHex(hash.digest());
}

/** 32 random hex digits. */
export function randomId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}
