import { hash } from "node:crypto";
import { AudioSample, AudioSampleSource, BufferTarget, Output, WavOutputFormat } from "mediabunny";

const SAMPLE_RATE = 22_050;
const PENTATONIC_HZ = [262, 294, 330, 392, 440, 523, 587, 659];
const MOST_WORDS = 40;

/** In place of a voice: a chime for each word. */
export async function humTune(text: string, speed: number): Promise<Blob> {
  const words = text.split(/\s+/, MOST_WORDS);
  const beat = Math.round((0.3 * SAMPLE_RATE) / speed);
  const data = new Float32Array(words.length * beat + SAMPLE_RATE);
  for (const [index, word] of words.entries()) {
    const pitch = PENTATONIC_HZ[
      hash("sha256", word, "buffer").readUInt8() % PENTATONIC_HZ.length
    ] as number;
    for (let sample = 0; sample < SAMPLE_RATE; sample++) {
      const [at, seconds] = [index * beat + sample, sample / SAMPLE_RATE];
      const loudness = 0.3 * Math.min(1, seconds * 200) * Math.exp(-5 * seconds);
      data[at] = (data[at] as number) + loudness * Math.sin(2 * Math.PI * pitch * seconds);
    }
  }
  const output = new Output({ format: new WavOutputFormat(), target: new BufferTarget() });
  const source = new AudioSampleSource({ codec: "pcm-s16" });
  output.addAudioTrack(source);
  await output.start();
  const sound = new AudioSample({
    data,
    format: "f32",
    numberOfChannels: 1,
    sampleRate: SAMPLE_RATE,
    timestamp: 0,
  });
  await source.add(sound);
  sound.close();
  await output.finalize();
  return new Blob([output.target.buffer as ArrayBuffer], { type: "audio/wav" });
}
