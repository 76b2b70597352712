import { isObject, type JsonObject } from "../../../core/json.js";
import type { InputItem } from "../item.js";
import { type Family, isGatewayBlank, type Reservation, refuse } from "./family.js";

type Pair = [word: string, replacement: string];

const MAX_CHARACTERS = 5000;
const HAN = /\p{Script=Han}/u;

/** Tokens for one character, by the first class that matches. */
const CLASSES: [matches: RegExp, input: number, output: number, expressiveOutput: number][] = [
  [HAN, 1, 8, 10],
  [/[\p{Lt}\p{Lm}\p{Lo}]/u, 1, 4, 8],
  [/\p{Ll}/u, 1, 4.5, 9],
  [/[ \n.,!?;:'"\-()，。！？；：、“”‘’（）…—]/u, 1, 3, 6],
];

export const qwenTts: Family = {
  models: /^qwen-audio-3\.1-tts-flash$/,
  normalise: (input) => (input.hot_fix === null ? { hot_fix: undefined } : undefined),
  tokens: { parameters: /^(input|output)_tokens$/, roles: { output: "output_tokens" }, reserve },
};

function reserve({ input }: InputItem): Reservation {
  const text = spokenText(input);
  const instruction = [...String(input.instruction ?? "")];
  if (instruction.length + instruction.filter((character) => HAN.test(character)).length > 100) {
    refuse("instruction", "At most 100 characters, with Han characters counting double.");
  }
  const expressive = instruction.length > 0 || text.includes("[");
  let inputTokens = 2 + 3 * encodedLength(input.hot_fix);
  let outputTokens = 10;
  for (const character of text) {
    const [, read, plain, acted] = CLASSES.find(([matches]) => matches.test(character)) ?? [
      undefined,
      3,
      15,
      15,
    ];
    inputTokens += read;
    outputTokens += expressive ? acted : plain;
  }
  return { counts: { input_tokens: inputTokens, output_tokens: Math.ceil(outputTokens) } };
}

function spokenText({ prompt, input, hot_fix }: JsonObject): string {
  if (prompt && input && prompt !== input)
    refuse("input", "Must equal prompt when both are given.");
  const path = prompt || !input ? "prompt" : "input";
  const checkLength = (text: string): string => {
    const tooLong = text.length > 2 * MAX_CHARACTERS || [...text].length > MAX_CHARACTERS;
    return tooLong
      ? refuse(path, `At most ${MAX_CHARACTERS} characters, also after each replacement.`)
      : text;
  };
  const given = checkLength(wellFormed(String(prompt || input || "")));
  if (isGatewayBlank(given)) refuse(path, "Must not be blank.");
  return replacements(hot_fix).reduce(
    (text, [word, replacement]) => checkLength(text.split(word).join(replacement)),
    given,
  );
}

function replacements(hotFix: unknown): Pair[] {
  if (hotFix === undefined) return [];
  const names = isObject(hotFix) ? Object.keys(hotFix) : [];
  if (
    !isObject(hotFix) ||
    names.length === 0 ||
    names.some((name) => name !== "pronunciation" && name !== "replace")
  ) {
    refuse("hot_fix", "Must hold pronunciation, replace or both.");
  }
  const pairs = pairsOf(hotFix, "replace");
  if (pairs.length + pairsOf(hotFix, "pronunciation").length > 200)
    refuse("hot_fix", "At most 200 pairs in all.");
  return pairs;
}

function pairsOf(hotFix: JsonObject, name: string): Pair[] {
  const list = hotFix[name];
  if (list === undefined) return [];
  const malformed = (): never =>
    refuse(`hot_fix.${name}`, "Must be a non-empty list of objects from word to non-empty text.");
  if (!Array.isArray(list) || list.length === 0) return malformed();
  return list.flatMap((item) => {
    const entries = isObject(item) ? Object.entries(item) : [];
    if (
      entries.length === 0 ||
      entries.some(([word, text]) => !word || !text || typeof text !== "string")
    )
      return malformed();
    const pairs = entries.map(([word, text]): Pair => [wellFormed(word), wellFormed(String(text))]);
    return pairs.sort(([a], [b]) => (codePointOrder(a) < codePointOrder(b) ? -1 : 1));
  });
}

function codePointOrder(text: string): string {
  return [...text]
    .map((character) => character.codePointAt(0)?.toString(16).padStart(6, "0"))
    .join("");
}

function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** Its length in code points as the gateway's JSON encoder writes it, which escapes more than JavaScript's. */
function encodedLength(value: unknown): number {
  const json = JSON.stringify(value) ?? "";
  const loneSurrogateAsOne = json.replace(/\\(?:u(d[89a-f]..)|.)/g, (escaped, surrogate) =>
    surrogate ? "?" : escaped,
  );
  return [...loneSurrogateAsOne].length + 5 * (json.match(/[<>&\u2028\u2029]/g)?.length ?? 0);
}
