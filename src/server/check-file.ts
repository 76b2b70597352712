import type { MediaType, ParameterReference } from "../catalog/reference.js";
import { extensionOf, typeOfName } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { CUT_SHORT } from "../media/bytes.js";

/** A field for a file, as its model's reference describes it. */
export interface FileField extends Pick<ParameterReference, "media" | "hint"> {
  kind?: MediaType;
}

const NOUNS = { image: "picture", video: "video", audio: "sound" };

/** The media types that a field takes and the files host does too. Empty if any of its kind will do. */
export function typesOf({ media }: FileField): string[] {
  const formats = Array.isArray(media?.formats) ? media.formats : [];
  return [
    ...new Set(
      formats.flatMap((format) =>
        format === "ogg_opus" ? ["audio/ogg", "audio/opus"] : (typeOfName(`file.${format}`) ?? []),
      ),
    ),
  ];
}

/** Such as "a JPG or PNG picture". */
export function describeFormats(field: FileField): string {
  const types =
    typesOf(field).length === 0 && field.kind === "image"
      ? ["image/jpeg", "image/png", "image/gif", "image/webp"]
      : typesOf(field);
  const names = types.map((type) => `${extensionOf(type)}`.replace("jpg", "jpeg").toUpperCase());
  const list = new Intl.ListFormat("en", { type: "disjunction" }).format(names);
  const words = `${list} ${field.kind ? NOUNS[field.kind] : "file"}`.trim();
  return `${words.startsWith("M") || words.startsWith("O") ? "an" : "a"} ${words}`;
}

/** Why a model cannot take a file, in words that say what would do. Its length and bytes are checked with its price. */
export function faultOfFile(
  field: FileField,
  { mime_type = "", failure, width, height }: Measured,
): string | undefined {
  const [held, format] = mime_type.split("/");
  // Only a probe can tell that a video container holds nothing but sound.
  const mayBeSound = held === "video" && field.kind === "audio";
  const types = typesOf(field);
  const isListed = types.length === 0 || format === "*" || mayBeSound || types.includes(mime_type);
  if (field.kind && ((held !== field.kind && !mayBeSound) || !isListed))
    return `Must be ${describeFormats(field)}.`;
  if (failure === CUT_SHORT)
    return `Is cut short or damaged. Choose ${describeFormats(field)} that is whole.`;
  const limit = width && height ? brokenLimit(field.hint ?? "", width, height) : undefined;
  return limit && `Is ${width} by ${height} pixels, and must have ${limit}.`;
}

/** A reference has its limits on pixels only in its hint. */
function brokenLimit(hint: string, width: number, height: number): string | undefined {
  const numbers = (pattern: RegExp): number[] => pattern.exec(hint)?.slice(1).map(Number) ?? [];
  const [short, long] = [Math.min(width, height), Math.max(width, height)];
  const [least = 0, most = Number.POSITIVE_INFINITY] = numbers(/sides (\d+)-(\d+) px/);
  if (short < least || long > most) return `sides of ${least} to ${most} pixels`;
  const [atLeast = 0] = numbers(/sides (\d+) px or more/);
  if (short < atLeast) return `sides of at least ${atLeast} pixels`;
  const [shortAtMost = short] = numbers(/short side at most (\d+) px/);
  if (short > shortAtMost) return `a short side of at most ${shortAtMost} pixels`;
  const [pixels = 0] = numbers(/(\d+) pixels minimum/);
  if (width * height < pixels) return `at least ${pixels} pixels in all`;
  const [ratio = long / short] = numbers(/(?:ratio [\d.]+-|up to )([\d.]+)(?::1|$|;)/);
  return long / short > ratio ? `a long side of at most ${ratio} times the short one` : undefined;
}
