import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { sortedJson } from "./json.js";

interface Hash {
  update: (data: Uint8Array) => unknown;
  digest: () => Uint8Array;
}

const encoder = /* @__PURE__ */ new TextEncoder();

/** Blobs cannot change, so a batch that is called again does not hash its files again. */
const blobDigests = new WeakMap<Blob, string>();

/** The runtime's own SHA-256 where it has one, which is several times faster. */
const native = /* @__PURE__ */ (() => globalThis.process?.getBuiltinModule?.("node:crypto"))();

export function hashText(text: string): string {
  return native?.hash?.("sha256", text) ?? bytesToHex(sha256(encoder.encode(text)));
}

export function hashJson(value: unknown): string {
  return hashText(sortedJson(value));
}

/** The SHA-256 of a file, read in pieces so that it is never in memory whole. */
export async function hashBlob(blob: Blob): Promise<string> {
  const known = blobDigests.get(blob);
  if (known) return known;
  const hash = startHash();
  const reader = blob.stream().getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read())
    hash.update(piece.value);
  blobDigests.set(blob, hash.finish());
  return blobDigests.get(blob) as string;
}

/** A SHA-256 that is given its bytes piece by piece. */
export function startHash(): { update: (piece: Uint8Array) => unknown; finish: () => string } {
  const hash: Hash = native?.createHash?.("sha256") ?? sha256.create();
  return {
    update: (piece) => hash.update(piece),
    finish: () => bytesToHex(Uint8Array.from(hash.digest())),
  };
}

/** 32 random hex digits. */
export function randomId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}
