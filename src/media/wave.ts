import type { Found } from "./bytes.js";
import { CUT_SHORT, contains, JOINED, MAX_PARTS, roundSeconds, textAt, viewAt } from "./bytes.js";

/** A recorder that does not yet know the size writes 0, or a number of its own that is above this. */
const PLACEHOLDER = 1e9;

/**
 * `undefined` if the file is no WAV. Its header gives the length for any codec, where mediabunny
 * takes only a few, and tells whether the file is whole.
 */
export async function measureWave(blob: Blob): Promise<Found | undefined> {
  if (!/^(RIFF|RF64).{4}WAVE/s.test(await textAt(blob, 0, 12))) return undefined;
  let [bytesPerSecond, sampleRate] = [0, 0];
  let samples: number | undefined;
  let longSize: number | undefined;
  let isCompressed = false;
  for (let at = 12, chunks = 0; at + 8 <= blob.size && chunks < MAX_PARTS; chunks++) {
    const [name, chunk] = [await textAt(blob, at, 4), await viewAt(blob, at, 24)];
    const size = chunk.getUint32(4, true);
    if (name === "ds64") longSize = Number(chunk.getBigUint64(16, true));
    if (name === "fact") samples = chunk.getUint32(8, true);
    if (name === "fmt ") {
      isCompressed = ![1, 3, 6, 7, 0xfffe].includes(chunk.getUint16(8, true));
      [sampleRate, bytesPerSecond] = [chunk.getUint32(12, true), chunk.getUint32(16, true)];
    }
    if (name === "data") {
      const rest = blob.size - at - 8;
      const isStreamed = size === 0 || (size > PLACEHOLDER && size > rest);
      const bytes = isStreamed ? longSize || rest : size;
      const seconds =
        isCompressed && samples && !isStreamed ? samples / sampleRate : bytes / bytesPerSecond;
      if (await contains(blob.slice(at + 8 + bytes), /RIFF.{4}WAVE/s)) throw new Error(JOINED);
      if (bytes > rest || !(seconds > 0 && Number.isFinite(seconds))) break;
      return { mime_type: "audio/wav", seconds: roundSeconds(seconds) };
    }
    at += 8 + size + (size % 2);
  }
  throw new Error(CUT_SHORT);
}
