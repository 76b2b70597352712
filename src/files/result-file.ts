import { hashText } from "../core/hash.js";
import { discard } from "../http/body.js";
import { chooseType, extensionOf, plainType, typeOfBytes, typeOfName } from "./media-file.js";
import { HEAD_BYTES } from "./signatures.js";

/** A result on its way from its link. */
export interface ResultFile {
  body: ReadableStream<Uint8Array>;
  mime_type: string;
  extension: string;
}

/** Tells a download's type: by its first bytes, else by its header, else by its link. */
export async function identifyResult(response: Response, url: string): Promise<ResultFile> {
  const reader = (response.body ?? new Blob().stream()).getReader();
  const head: Uint8Array<ArrayBuffer>[] = [];
  for (let size = 0; size < HEAD_BYTES; ) {
    const { done, value } = await reader.read();
    if (done) break;
    head.push(value);
    size += value.byteLength;
  }
  const { pathname } = new URL(url);
  const served = plainType(response.headers.get("content-type") ?? "");
  const label = extensionOf(served) ? served : typeOfName(pathname);
  const sniffed = chooseType(await typeOfBytes(new Blob(head)), label);
  const isSvg = served === "image/svg+xml" || pathname.endsWith(".svg");
  const type = [sniffed, label].find((one) => one && extensionOf(one));

  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const piece = head.shift() ?? (await reader.read()).value;
    if (piece) stream.enqueue(piece);
    else stream.close();
  };
  const body = new ReadableStream({ pull, cancel: () => discard(reader) }, { highWaterMark: 0 });
  if (type) return { body, mime_type: type, extension: extensionOf(type) as string };
  return isSvg
    ? { body, mime_type: "image/svg+xml", extension: "svg" }
    : { body, mime_type: "application/octet-stream", extension: "bin" };
}

/** A task's id comes from the service. An odd one is replaced, so that it cannot leave its folder. */
export function safeName(id: string): string {
  return /^\w[\w-]{0,127}$/.test(id) ? id : `task-${hashText(id).slice(0, 16)}`;
}
