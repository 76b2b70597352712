import { once } from "node:events";
import { parentPort, Worker, workerData } from "node:worker_threads";
import pLimit from "p-limit";

const LONGEST_EDGE = 512;
const JPEG_QUALITY = 75;
/** Decoding a 4K picture takes a second and some hundred megabytes. */
const threads = pLimit(2);

/** Makes a small JPEG in a thread of its own, so that the server goes on answering. */
export function thumbnail(picture: Blob, { signal }: { signal: AbortSignal }): Promise<Uint8Array> {
  return threads(async () => {
    signal.throwIfAborted();
    // Its output is kept from the server's, which carries the protocol.
    const options = { workerData: await picture.arrayBuffer(), stdout: true, stderr: true };
    const worker = new Worker(new URL(import.meta.url), options);
    try {
      return (await once(worker, "message", { signal }))[0];
    } finally {
      await worker.terminate();
    }
  });
}

export async function answerWithThumbnail(): Promise<void> {
  const { PhotonImage, resize, SamplingFilter } = await import("@cf-wasm/photon/node");
  const picture = PhotonImage.new_from_byteslice(new Uint8Array(workerData));
  const [fullWidth, fullHeight] = [picture.get_width(), picture.get_height()];
  const scale = Math.min(1, LONGEST_EDGE / Math.max(fullWidth, fullHeight));
  const [width, height] = [fullWidth, fullHeight].map((edge) => Math.ceil(edge * scale)) as [
    number,
    number,
  ];
  const pixels = resize(picture, width, height, SamplingFilter.Triangle).get_raw_pixels();
  flatten(pixels);
  parentPort?.postMessage(new PhotonImage(pixels, width, height).get_bytes_jpeg(JPEG_QUALITY));
}

/** Lays RGBA pixels on white. A JPEG would otherwise show whatever colour lies under the transparency. */
function flatten(pixels: Uint8Array): void {
  for (let at = 0; at < pixels.length; at += 4) {
    const alpha = (pixels[at + 3] as number) / 255;
    for (let colour = at; colour < at + 3; colour++)
      pixels[colour] = (pixels[colour] as number) * alpha + 255 * (1 - alpha);
    pixels[at + 3] = 255;
  }
}
