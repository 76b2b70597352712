import { viewAt } from "./bytes.js";

// MP3 and ADTS have no container: each frame's header gives its size and the stream's settings.

interface Frame {
  size: number;
  /** What must stay the same throughout a stream, such as its sample rate. */
  settings: number;
}

const MP3_RATES = [44_100, 48_000, 32_000];
const MP3_KILOBITS = {
  first: [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
  later: [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
};
/** So many frames in a row are sound, and not a chance match in a tag. */
const RUN = 8;

/** Whether the settings change within the file, after which a decoder skips or mistimes frames. */
export async function changesSettings(blob: Blob, format: "mp3" | "adts"): Promise<boolean> {
  const view = await viewAt(blob, 0, blob.size);
  const frameAt = format === "mp3" ? mp3Frame : adtsFrame;
  let first: number | undefined;
  let run = { settings: 0, count: 0 };
  for (let at = 0; at + 8 <= view.byteLength; ) {
    const frame = frameAt(view, at);
    at += frame?.size ?? 1;
    if (frame?.settings !== run.settings) run = { settings: frame?.settings ?? -1, count: 0 };
    if (++run.count < RUN) continue;
    first ??= run.settings;
    if (run.settings !== first) return true;
  }
  return false;
}

function mp3Frame(view: DataView, at: number): Frame | undefined {
  const header = view.getUint32(at);
  const [version, layer, rate] = [(header >>> 19) & 3, (header >>> 17) & 3, (header >>> 10) & 3];
  if (header >>> 21 !== 0x7ff || version === 1 || layer !== 1) return undefined;
  const kilobits = MP3_KILOBITS[version === 3 ? "first" : "later"][(header >>> 12) & 15];
  const baseRate = MP3_RATES[rate];
  if (!kilobits || !baseRate) return undefined;
  // MPEG 2 halves both the rate and a frame's samples. MPEG 2.5 halves the rate again.
  const size = Math.floor((144_000 * kilobits * (version === 0 ? 2 : 1)) / baseRate);
  const isMono = ((header >>> 6) & 3) === 3;
  return { size: size + ((header >>> 9) & 1), settings: (isMono ? 16 : 0) + version * 4 + rate };
}

function adtsFrame(view: DataView, at: number): Frame | undefined {
  if ((view.getUint16(at) & 0xfff6) !== 0xfff0) return undefined;
  const size = (view.getUint32(at + 3) >>> 13) & 0x1fff;
  return size > 6 ? { size, settings: (view.getUint8(at + 2) >>> 2) & 15 } : undefined;
}
