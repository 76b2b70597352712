import { EvoLinkError } from "../core/errors.js";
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

/** Tells a download's type: by its first bytes, else by its header, else by its link. It refuses what is plainly not the file. */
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
  const start = new Blob(head).slice(0, HEAD_BYTES);
  const byBytes = await typeOfBytes(start);
  const isText =
    /^(text\/html|application\/(json|xml))$/.test(served) && !extensionOf(byBytes ?? "");
  if (
    start.size === 0 ||
    isText ||
    /^\s*<(!doctype html|html|head|body)/i.test(await start.text())
  ) {
    discard(reader);
    throw new EvoLinkError(
      `The result's link gave ${start.size === 0 ? "no bytes" : "a web page"}, and not the file.`,
      {
        code: "download_failed",
        retryable: true,
        next_step: "Try again later.",
      },
    );
  }
  const sniffed = chooseType(byBytes, label);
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
