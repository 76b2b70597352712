import { fileFields } from "../catalog/describe.js";
import type { Finding, ParameterReference } from "../catalog/reference.js";
import { extensionOf } from "../files/media-file.js";
import type { Measured } from "../files/probe.js";
import { SLACK_SECONDS } from "./engine/clips.js";
import type { InputItem } from "./engine/item.js";

/** Formats as the manual names them, where that is not the extension that the SDK writes. */
const FORMAT_NAMES: Record<string, string[]> = {
  jpg: ["jpeg"],
  ogg: ["ogg_opus"],
  opus: ["ogg_opus"],
};

/** Holds what is known of an input's files against the limits in the model's reference. */
export function checkFiles({ reference, input, measured }: InputItem): Finding[] {
  if (!measured) return [];
  return fileFields(reference?.params, input).flatMap(({ path, link, schema }) => {
    const file = measured.get(link);
    return file
      ? checkFile(schema, file).map((finding) => ({ ...finding, path, isNote: true }))
      : [];
  });
}

function checkFile(
  { reference: wanted, media = {} }: ParameterReference,
  file: Measured,
): Omit<Finding, "path">[] {
  const { mime_type = "", bytes = 0, seconds, isProbed, failure, warning } = file;
  const [kind] = mime_type.split("/");
  // Only a probe can tell that a video container holds nothing but sound.
  const mayFit = !kind || kind === wanted || (!isProbed && kind === "video" && wanted === "audio");
  if (!mayFit) return [{ message: `Takes ${wanted}, but the file is ${mime_type}.` }];
  if (failure) return [{ message: `Was not measured. ${failure}`, soft: true }];
  if (!isProbed) return [];

  const {
    minSeconds = 0,
    maxSeconds = Number.POSITIVE_INFINITY,
    maxMB = Number.POSITIVE_INFINITY,
  } = media as Record<string, number>;
  if (bytes > maxMB * 1024 * 1024)
    return [{ message: `The file has ${bytes} bytes, and this model takes ${maxMB} MB.` }];
  const outside = seconds ? Math.max(minSeconds - seconds, seconds - maxSeconds) : 0;
  if (outside > 0) {
    const limit = (seconds ?? 0) < minSeconds ? `at least ${minSeconds}` : `at most ${maxSeconds}`;
    return [
      {
        message: `Is ${seconds} s long, and this model takes ${limit} s.`,
        soft: outside <= SLACK_SECONDS + 1e-9 || warning !== undefined,
      },
    ];
  }
  if (warning) return [{ message: warning, soft: true }];
  const extension = extensionOf(mime_type) ?? "";
  const formats = media.formats as string[] | undefined;
  const isListed =
    !formats ||
    [extension, ...(FORMAT_NAMES[extension] ?? [])].some((name) => formats.includes(name));
  return isListed
    ? []
    : [{ message: `Is ${mime_type}, and the manual lists ${formats.join(", ")}.`, soft: true }];
}
