import { unlessStopped } from "../core/deadline.js";

/** Reads a stream whole. Gives `undefined` as soon as it runs past `maxBytes`. */
export async function readBytes(
  stream: ReadableStream<Uint8Array>,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Uint8Array<ArrayBuffer>[] | undefined> {
  const reader = stream.getReader();
  const readAll = async (): Promise<Uint8Array<ArrayBuffer>[] | undefined> => {
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
      size += piece.value.byteLength;
      if (!(size <= maxBytes)) return undefined;
      pieces.push(piece.value as Uint8Array<ArrayBuffer>);
    }
    return pieces;
  };
  let whole: Uint8Array<ArrayBuffer>[] | undefined;
  try {
    whole = await unlessStopped(readAll(), signal);
    return whole;
  } finally {
    if (!whole) discard(reader);
  }
}

/** Reads a body as text. Gives `undefined` if it runs past `maxBytes`. */
export async function readText(
  stream: ReadableStream<Uint8Array> | null,
  maxBytes: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const decoder = new TextDecoder();
  const pieces = stream ? await readBytes(stream, maxBytes, signal) : [];
  return pieces
    ?.map((piece, index) => decoder.decode(piece, { stream: index < pieces.length - 1 }))
    .join("");
}

/** Not awaited: if a wrapper has cloned the response, cancelling settles only when the clone is read too. */
export function discard(source: { cancel: () => Promise<void> } | null): void {
  source?.cancel().catch(() => undefined);
}
