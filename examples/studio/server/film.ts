// A film: one character, and for each shot a still of that character, which is then set in motion.
import { resultOf, type Steps } from "evolink-sdk/jobs";
import { z } from "zod";

const SHOT_SECONDS = 3;

const words = (message: string) => z.string(message).trim().min(1, message).max(1000);

export const filmSchema = z.object({
  character: words("Describe the character."),
  shots: z
    .array(words("Say what happens in this shot."), "Say what happens in each shot.")
    .min(1)
    .max(4),
});

export type Film = z.output<typeof filmSchema>;

export function filmSteps({ character, shots }: Film): Steps {
  const steps: Steps = { character: { model: "z-image-turbo", input: { prompt: character } } };
  for (const [index, prompt] of shots.entries()) {
    steps[`still ${index}`] = {
      model: "doubao-seedream-4.5",
      input: { prompt, image_urls: [resultOf("character")], size: "16:9" },
    };
    steps[`clip ${index}`] = {
      model: "kling-v3-image-to-video",
      input: {
        prompt,
        image_start: resultOf(`still ${index}`),
        duration: SHOT_SECONDS,
        quality: "720p",
      },
    };
  }
  return steps;
}
