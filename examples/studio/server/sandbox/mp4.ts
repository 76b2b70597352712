// H.264 can hold pixels as they are ("I_PCM" blocks), so a video that browsers play needs no encoder.
import {
  BufferTarget,
  EncodedPacket,
  EncodedVideoPacketSource,
  Mp4OutputFormat,
  Output,
} from "mediabunny";
import type { Picture } from "./scene.js";

const BLOCK = 16;
const BASELINE_PROFILE = [66, 0, 31];
const PCM_BLOCK = golomb(25);
/** Offset and weights of Y, Cb and Cr. They never give a zero byte, which H.264 would have to escape. */
const PLANES = [
  { step: 1, offset: 16, weights: [0.257, 0.504, 0.098] },
  { step: 2, offset: 128, weights: [-0.148, -0.291, 0.439] },
  { step: 2, offset: 128, weights: [0.439, -0.368, -0.071] },
] as const;

/** The frames' edges must be multiples of 16. */
export async function toMp4(frames: Picture[], perSecond: number): Promise<Blob> {
  const { width, height } = frames[0] as Picture;
  const output = new Output({
    format: new Mp4OutputFormat({ fastStart: "in-memory" }),
    target: new BufferTarget(),
  });
  const source = new EncodedVideoPacketSource("avc");
  output.addVideoTrack(source);
  await output.start();
  const decoderConfig = {
    codec: "avc1.42001f",
    codedWidth: width,
    codedHeight: height,
    description: describeStream(width, height),
  };
  for (const [index, frame] of frames.entries())
    await source.add(
      new EncodedPacket(encodeFrame(frame, index), "key", index / perSecond, 1 / perSecond),
      { decoderConfig },
    );
  await output.finalize();
  return new Blob([output.target.buffer as ArrayBuffer], { type: "video/mp4" });
}

/** The sequence and picture parameter sets, with every option off. */
function describeStream(width: number, height: number): Uint8Array {
  const size = golomb(width / BLOCK - 1) + golomb(height / BLOCK - 1);
  const sequence = [
    0x67,
    ...BASELINE_PROFILE,
    ...toBytes(`11${golomb(2)}${golomb(1)}0${size}11001`),
  ];
  const picture = [0x68, 0xce, 0x38, 0x80];
  return Uint8Array.from([
    1,
    ...BASELINE_PROFILE,
    0xff,
    0xe1,
    0,
    sequence.length,
    ...sequence,
    1,
    0,
    picture.length,
    ...picture,
  ]);
}

function encodeFrame({ width, height, pixels }: Picture, index: number): Uint8Array {
  const sliceHeader = `1${golomb(7)}10000${golomb(index % 2)}001`;
  const bytes = [0, 0, 0, 0, 0x65];
  for (let top = 0; top < height; top += BLOCK)
    for (let left = 0; left < width; left += BLOCK) {
      bytes.push(...toBytes(top + left === 0 ? sliceHeader + PCM_BLOCK : PCM_BLOCK));
      for (const { step, offset, weights } of PLANES)
        for (let row = top; row < top + BLOCK; row += step)
          for (let column = left; column < left + BLOCK; column += step) {
            const at = (row * width + column) * 3;
            bytes.push(
              weights.reduce<number>(
                (sum, weight, colour) => sum + weight * (pixels[at + colour] as number),
                offset,
              ),
            );
          }
    }
  bytes.push(0x80);
  const unit = Buffer.from(bytes);
  unit.writeUInt32BE(unit.length - 4);
  return unit;
}

/** A number as H.264 writes it, in bits. */
function golomb(value: number): string {
  const bits = (value + 1).toString(2);
  return bits.padStart(bits.length * 2 - 1, "0");
}

function toBytes(bits: string): number[] {
  return (bits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2));
}
