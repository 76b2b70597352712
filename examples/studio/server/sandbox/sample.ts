// Writes a sample result to standard output, for the request that is its argument.
import { toMp4 } from "./mp4.js";
import { toPng } from "./png.js";
import { paintScene } from "./scene.js";
import { humTune } from "./tune.js";

const VIDEO = { width: 448, height: 256, frames: 36 };
const PICTURE_PIXELS = 600_000;

const {
  url,
  seed,
  prompt = "",
  size,
  duration = 5,
  speech_rate = 1,
} = JSON.parse(`${process.argv[2]}`);

async function draw(): Promise<Blob> {
  if (url.endsWith(".wav")) return humTune(prompt, speech_rate);
  if (url.endsWith(".mp4")) {
    const frames = Array.from({ length: VIDEO.frames }, (_, frame) =>
      paintScene({ prompt, seed }, VIDEO.width, VIDEO.height, frame / VIDEO.frames),
    );
    return toMp4(frames, VIDEO.frames / duration);
  }
  const [, across = 4, down = 3] = /^(\d+):(\d+)$/.exec(size)?.map(Number) ?? [];
  const unit = Math.sqrt(PICTURE_PIXELS / (across * down));
  return toPng(paintScene({ prompt, seed }, Math.round(across * unit), Math.round(down * unit), 0));
}

process.stdout.write(Buffer.from(await (await draw()).arrayBuffer()));
