// Makers of small media files, whose packets hold no real picture or sound.
import {
  BufferTarget,
  EncodedPacket,
  EncodedVideoPacketSource,
  Mp4OutputFormat,
  Output,
} from "mediabunny";

const AVC = Uint8Array.from([1, 0x64, 0, 0x0a, 0xff, 0xe0, 0]);
let made = 0;

/** An MP4 of two frames. Each one that is made differs from the others. */
export async function mp4(
  seconds,
  { width = 1280, height = 720, rotation = 0, frameBytes = 16, fastStart } = {},
) {
  const output = new Output({
    format: new Mp4OutputFormat({ fastStart }),
    target: new BufferTarget(),
  });
  const source = new EncodedVideoPacketSource("avc");
  output.addVideoTrack(source, { rotation });
  await output.start();
  const decoderConfig = {
    codec: "avc1.64000a",
    codedWidth: width,
    codedHeight: height,
    description: AVC,
  };
  for (const at of [0, seconds / 2]) {
    const frame = new Uint8Array(frameBytes);
    new DataView(frame.buffer).setUint32(8, made++);
    await source.add(new EncodedPacket(frame, "key", at, seconds / 2), { decoderConfig });
  }
  await output.finalize();
  return new Blob([output.target.buffer]);
}

export function wav(seconds) {
  const file = Buffer.alloc(44 + seconds * 8000, 0x80);
  file.write("RIFF....WAVEfmt ");
  for (const [at, value] of [
    [4, file.length - 8],
    [16, 16],
    [20, 0x10001],
    [24, 8000],
    [28, 8000],
    [32, 0x80001],
    [40, file.length - 44],
  ])
    file.writeUInt32LE(value, at);
  file.write("data", 36);
  return new Blob([file]);
}

/** A whole PNG of this size, with no pixels in it. */
export function picture(width, height) {
  const chunk = (name, data) =>
    Buffer.concat([words(data.length), Buffer.from(name), data, words(0)]);
  const header = Buffer.concat([words(width, height), Buffer.from([8, 2, 0, 0, 0])]);
  return new Blob([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", words(made++)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Big-endian numbers of four bytes each. */
export const words = (...values) =>
  Buffer.from(values.map((value) => value.toString(16).padStart(8, "0")).join(""), "hex");
