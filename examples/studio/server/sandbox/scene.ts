import { hash } from "node:crypto";

export interface Picture {
  width: number;
  height: number;
  /** Red, green and blue, row by row. */
  pixels: Uint8ClampedArray;
}

type Colour = [red: number, green: number, blue: number];

/** The top of the sky, the horizon, the sun and the nearest hill, each with the words that ask for it. */
const MOODS: [RegExp, Colour, Colour, Colour, Colour][] = [
  [/dusk|sunset|evening/i, [52, 36, 104], [255, 138, 96], [255, 236, 170], [34, 20, 56]],
  [/night|moon|star/i, [6, 12, 40], [58, 96, 160], [236, 242, 255], [4, 8, 24]],
  [/dawn|morning|spring/i, [108, 156, 214], [255, 210, 196], [255, 250, 226], [52, 66, 112]],
  [/forest|green|jungle/i, [38, 120, 138], [222, 238, 186], [255, 255, 232], [10, 48, 48]],
  [/desert|gold|autumn/i, [204, 88, 60], [255, 212, 128], [255, 248, 214], [84, 30, 34]],
];
const HORIZON = 0.68;
const RIDGES = 4;

/** Hills above a lake, in the mood of the prompt. As `time` goes from 0 to 1, the view drifts and the sun rises. */
export function paintScene(
  { prompt, seed }: { prompt: string; seed: string },
  width: number,
  height: number,
  time: number,
): Picture {
  const bytes = hash("sha256", seed, "buffer");
  const random = (index: number): number => bytes.readUInt8(index) / 256;
  const mood =
    MOODS.find(([words]) => words.test(prompt)) ?? MOODS[Math.floor(random(0) * MOODS.length)];
  const [, zenith, glow, light, shade] = mood as (typeof MOODS)[number];
  const aspect = width / height;
  const sun = { x: (0.25 + random(1) / 2) * aspect, y: 0.22 + random(2) / 10 - time / 14 };
  const ridges = Array.from({ length: RIDGES }, (_, ridge) =>
    Float32Array.from({ length: width }, (_, column) => {
      const x = column / height + time * 0.05 * (ridge + 1);
      let rise = 0;
      for (let octave = 0; octave < 6; octave++)
        rise +=
          (0.5 -
            Math.abs(Math.sin(x * 2.3 * 2.07 ** octave + random(3 + ridge * 6 + octave) * 7))) /
          2.1 ** octave;
      return HORIZON - (RIDGES - ridge) * (0.055 + rise * 0.03);
    }),
  );

  const colourAt = (column: number, y: number): Colour => {
    const ridge = ridges.findLastIndex((tops) => y > (tops[column] as number));
    const top = ridges[ridge]?.[column];
    if (top !== undefined) {
      const mist = Math.min(1, (y - top) * 5) * 0.16;
      return mix(mix(mix(glow, zenith, 0.35), shade, (ridge + 1) / RIDGES), glow, mist);
    }
    const distance = Math.sqrt((column / height - sun.x) ** 2 + (y - sun.y) ** 2);
    const disc = Math.max(0, Math.min(1, (0.06 - distance) * height));
    return mix(
      mix(zenith, glow, Math.min(1, y * 1.9)),
      light,
      Math.max(disc, 0.6 * Math.exp(-distance * 6)),
    );
  };

  const pixels = new Uint8ClampedArray(width * height * 3);
  for (let row = 0; row < height; row++) {
    const y = row / height;
    const depth = y - HORIZON;
    const ripple = Math.round(
      Math.sin(9 / (depth + 0.08) + time * 4 * Math.PI) * depth * height * 0.05,
    );
    for (let column = 0; column < width; column++) {
      const colour =
        depth < 0
          ? colourAt(column, y)
          : mix(
              colourAt(Math.max(0, Math.min(width - 1, column + ripple)), HORIZON - depth * 1.7),
              zenith,
              0.25,
            );
      pixels.set(colour, (row * width + column) * 3);
    }
  }
  return { width, height, pixels };
}

function mix(from: Colour, to: Colour, share: number): Colour {
  return [
    from[0] + (to[0] - from[0]) * share,
    from[1] + (to[1] - from[1]) * share,
    from[2] + (to[2] - from[2]) * share,
  ];
}
