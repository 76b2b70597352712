import type { Finding } from "../../../catalog/reference.js";
import { own } from "../../../core/json.js";
import type { InputItem } from "../item.js";
import { type Family, Refusal } from "./family.js";
import { geminiOmni } from "./gemini-omni.js";
import { gptImage } from "./gpt-image.js";
import { klingEdit, klingShots } from "./kling.js";
import { midjourney } from "./midjourney.js";
import { minimaxImage } from "./minimax-image.js";
import { minimaxVideo } from "./minimax-video.js";
import { qwenTts } from "./qwen-tts.js";
import { seedAudio } from "./seed-audio.js";
import { seedance, seedanceDraft, seedanceEdit } from "./seedance.js";
import { seedream, seedreamLayers } from "./seedream.js";
import { tencentUpscale } from "./tencent.js";
import { veo } from "./veo.js";

/** The first match applies. */
const FAMILIES: Family[] = [
  geminiOmni,
  gptImage,
  klingEdit,
  klingShots,
  midjourney,
  minimaxImage,
  minimaxVideo,
  qwenTts,
  seedAudio,
  seedanceDraft,
  seedanceEdit,
  seedance,
  seedream,
  seedreamLayers,
  tencentUpscale,
  veo,
];

const PLAIN: Family = { models: /^/ };

export function familyOf(model: string): Family {
  return FAMILIES.find(({ models }) => models.test(model)) ?? PLAIN;
}

/** Whether the SDK works a parameter out for other models, but cannot for this one. */
export function isDerivedForOthers(name: string, item: InputItem): boolean {
  if (familyOf(item.model) !== PLAIN) return false;
  return FAMILIES.some(({ derive }) => own(derive?.(item), name) !== undefined);
}

/** What the gateway would refuse, or do otherwise than expected. Needs no rule. */
export function checkFamily(item: InputItem): Finding[] {
  const family = familyOf(item.model);
  const findings = family.check?.(item) ?? [];
  try {
    family.tokens?.reserve(item);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    findings.push({ path: error.path, message: error.reason });
  }
  return findings;
}
