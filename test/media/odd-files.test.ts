// Files as editors, recorders and phones really leave them.
import { createProbe } from "evolink-sdk/media";
import {
  BufferTarget,
  EncodedAudioPacketSource,
  EncodedPacket,
  OggOutputFormat,
  Output,
} from "mediabunny";
import { expect, test } from "vitest";
import { mp4, wav, words } from "../support/media.js";
import { failure, virtualSetup } from "../support/setup.js";

const probe = createProbe();
const bytesOf = async (blob) => Buffer.from(await blob.arrayBuffer());
const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));
const box = (name, ...parts) => join(words(8 + join(...parts).length), name, ...parts);

/** An MP4 of 20 s whose edit list plays the first 5. Its movie box is last, so that it can grow. */
async function trimmed() {
  const file = await bytesOf(await mp4(20, { fastStart: false }));
  const [moov, trak] = ["moov", "trak"].map((name) => file.indexOf(name) - 4);
  const timescale = file.readUInt32BE(file.indexOf("mvhd") + 16);
  const edits = box("edts", box("elst", words(0, 1, 5 * timescale, 0, 0x10000)));
  for (const at of [moov, trak]) file.writeUInt32BE(file.readUInt32BE(at) + edits.length, at);
  const end = trak + 8 + file.readUInt32BE(trak + 8);
  return join(file.subarray(0, end), edits, file.subarray(end));
}

test("a clip that was trimmed without re-encoding is priced as it plays, with a warning", async () => {
  const { pricing } = virtualSetup({}, { probe }).evolink;
  const input = { prompt: "a", video_urls: [await trimmed()] };
  expect(await pricing.estimate({ model: "seedance-2.0-reference-to-video", input })).toMatchObject(
    {
      total: { uc: `${10 * 90_000}` },
      warnings: [expect.stringContaining("Plays for 5 s but holds 20 s")],
    },
  );
});

const mp3 = (header, size) => join(...Array(40).fill(join(words(header), Buffer.alloc(size - 4))));
const AT_48_KHZ = mp3(0xfffb9400, 384);

test("sounds that are joined are measured whole, or not at all", async () => {
  expect((await probe(join(AT_48_KHZ, AT_48_KHZ))).seconds).toBe(1.92);
  const sound = await bytesOf(wav(1));
  for (const file of [
    join(AT_48_KHZ, mp3(0xfffb9800, 576)),
    join(AT_48_KHZ, mp3(0xfffb94c0, 384)),
    join(sound, sound),
  ])
    expect((await failure(probe(file))).message).toContain("joined");
});

test.each([0, 0x7ffff000, 0x7fffffdb, 0x80000000, 0xffffffff])(
  "a streamed WAV whose size is %i has its real length",
  async (size) => {
    const file = await bytesOf(wav(2));
    file.writeUInt32LE(size, 40);
    expect((await probe(file)).seconds).toBe(2);
  },
);

test("an Ogg that its recorder never closed has its length, and one that ends within a page is cut short", async () => {
  const output = new Output({ format: new OggOutputFormat(), target: new BufferTarget() });
  const source = new EncodedAudioPacketSource("opus");
  output.addAudioTrack(source);
  await output.start();
  const description = join("OpusHead", [1, 1, 0, 0, 0x80, 0xbb, 0, 0, 0, 0, 0]);
  const decoderConfig = { codec: "opus", numberOfChannels: 1, sampleRate: 48_000, description };
  for (let at = 0; at < 100; at++)
    await source.add(new EncodedPacket(Uint8Array.of(0xf8, 1), "key", at / 50, 0.02), {
      decoderConfig,
    });
  await output.finalize();
  const file = Buffer.from(output.target.buffer);
  file[file.lastIndexOf("OggS") + 5] = 0;
  expect((await probe(file)).seconds).toBe(2);
  expect((await failure(probe(file.subarray(0, -10)))).message).toContain("cut short");
});

test("FLAC in Ogg is not supported, and is not called damaged", async () => {
  const page = (flags, body) => join("OggS\0", [flags], Buffer.alloc(20), [1, body.length], body);
  expect((await failure(probe(join(page(2, "\x7fFLAC"), page(4, "x"))))).message).toContain(
    "not supported",
  );
});

test("a motion photo is a picture", async () => {
  const header = join(
    "\xff\xd8\xff\xe0\0\x10JFIF\0",
    Buffer.alloc(9),
    "\xff\xc0\0\x0b\x08\0\x30\0\x40\x01\x01\x11\0",
  );
  const file = join(header, "\xff\xda\0\x02\xff\xd9", await bytesOf(await mp4(1)), "\xff\xda");
  expect(await probe(file)).toMatchObject({ mime_type: "image/jpeg", width: 64, height: 48 });
});

const TURNED = join("MM\0*", words(8), "\0\x01\x01\x12\0\x03", words(1, 0x60000, 0));
const pngChunk = (name, data) => join(words(data.length), name, data, words(0));
const riffChunk = (name, data) => join(name, words(data.length).reverse(), data);

test.each([
  [
    "PNG",
    join(
      "\x89PNG\r\n\x1a\n",
      pngChunk("IHDR", join(words(64, 48), "\x08\x02\0\0\0")),
      pngChunk("eXIf", TURNED),
      pngChunk("IEND", ""),
    ),
  ],
  [
    "WebP",
    riffChunk(
      "RIFF",
      join(
        "WEBP",
        riffChunk("VP8X", join("\x08\0\0\0", [63, 0, 0, 47, 0, 0])),
        riffChunk("EXIF", TURNED),
      ),
    ),
  ],
  [
    "AVIF",
    join(
      box("ftyp", "avif", words(0), "avif"),
      box(
        "meta",
        words(0),
        box("iprp", box("ipco", box("ispe", words(0, 64, 48)), box("irot", [1]))),
      ),
    ),
  ],
])("a rotated %s has its size as displayed", async (_format, file) => {
  expect(await probe(file)).toMatchObject({ width: 48, height: 64 });
});
