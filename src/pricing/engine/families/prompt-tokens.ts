type Weights = readonly [letter: number, ascii: number, cjk: number, other: number, astral: number];

/** Hundredths of a token for each class of character. */
const WEIGHTS: Record<"image" | "omni", Weights> = {
  image: [25, 75, 110, 50, 300],
  omni: [22, 85, 160, 95, 375],
};

const CJK =
  /[\u1100-\u11ff\u2e80-\u9fff\ua960-\ua97f\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef]/;

/** An approximation: the gateway runs a real tokeniser, and this lands at about 0.8 to 1.8 times its count. */
export function promptTokens(prompt: unknown, tokeniser: keyof typeof WEIGHTS): number {
  let hundredths = 0;
  for (const character of typeof prompt === "string" ? prompt : "")
    hundredths += WEIGHTS[tokeniser][classOf(character)];
  return Math.ceil(hundredths / 100);
}

function classOf(character: string): 0 | 1 | 2 | 3 | 4 {
  if (character.length > 1) return 4;
  if (character < "\u0080") return /[A-Za-z\s]/.test(character) ? 0 : 1;
  return CJK.test(character) ? 2 : 3;
}
