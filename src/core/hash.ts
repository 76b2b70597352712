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
function createHash(): Hash {
  const native = globalThis.process?.getBuiltinModule?.("node:crypto");
  return native?.createHash?.("sha256") ?? sha256.create();
}

export function hashText(text: string): string {
  const hash = createHash();
  hash.update(encoder.encode(text));
  return bytesToHex(Uint8Array.from(hash.digest()));
}

export function hashJson(value: unknown): string {
  return hashText(sortedJson(value));
}

/** The SHA-256 of a file, read in pieces so that it is never in memory whole. */
export async function hashBlob(blob: Blob): Promise<string> {
  const known = blobDigests.get(blob);
  if (known) return known;
  const hash = createHash();
  const reader = blob.stream().getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read())
    hash.update(piece.value);
  const digest = bytesToHex(Uint8Array.from(hash.digest()));
  blobDigests.set(blob, digest);
  return digest;
}

/** 32 random hex digits. */
export function randomId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}
