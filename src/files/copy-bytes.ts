/** A Blob is streamed piece by piece, and Node copies each piece as it goes. */
const PIECE_BYTES = 256 * 1024;
const SHARED_FROM_BYTES = 8 * 1024 * 1024;

/** Both are weak, so a copy lasts only while some call is using it. */
const latestCopy = new WeakMap<object, WeakRef<Blob>>();
const contentOf = new WeakMap<Blob, Uint8Array>();

/** The bytes as they are now. Calls that are given the same large buffer, unchanged, share one copy. */
export function copyBytes(source: ArrayBuffer | ArrayBufferView): Blob {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  // Older Workers have no WeakRef.
  if (bytes.length < SHARED_FROM_BYTES || typeof WeakRef === "undefined")
    return new Blob([bytes as BlobPart]);
  const earlier = latestCopy.get(source)?.deref();
  if (earlier && isSame(contentOf.get(earlier), bytes)) return earlier;
  const pieces = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) =>
    bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
  );
  const blob = new Blob(pieces as BlobPart[]);
  latestCopy.set(source, new WeakRef(blob));
  contentOf.set(blob, bytes.slice());
  return blob;
}

function isSame(earlier: Uint8Array | undefined, bytes: Uint8Array): boolean {
  if (earlier?.length !== bytes.length) return false;
  for (let at = 0; at < bytes.length; at++) if (earlier[at] !== bytes[at]) return false;
  return true;
}
