import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { getModelReference, type JsonObject, type ParameterReference } from "evolink-sdk";
import { fileFromPath } from "evolink-sdk/node";
import { UsageError } from "./read-json.js";
import { type Cell, ShownCell } from "./read-workbook.js";

/** A model's whole input as one parameter. It has no members if the model has no reference. */
export function schemaOf(model: string): ParameterReference {
  return { properties: (getModelReference(model) ?? getModelReference(`${model}-beta`))?.params };
}

/** Makes an input from names and texts, such as a row's cells, with each value typed by the schema. */
export function toInput(
  schema: ParameterReference,
  cells: [name: string, text: Cell][],
  input: JsonObject = {},
): JsonObject {
  for (const [path, text] of cells) {
    let [object, parameter]: [JsonObject, ParameterReference | undefined] = [input, schema];
    for (const [depth, step] of path.split(".").entries()) {
      const [name, member]: [string, ParameterReference?] = Object.entries(
        parameter?.properties ?? {},
      ).find(([known]) => known.toLowerCase() === step.toLowerCase()) ?? [step];
      if (name in Object.prototype) throw new UsageError(`"${path}" is not a parameter.`);
      if (depth === path.split(".").length - 1) object[name] = toValue(member, text);
      else object[name] = Object(object[name]);
      [object, parameter] = [object[name] as JsonObject, member];
    }
  }
  return input;
}

/** What does not fit its type stays text, so that validation can name it. */
function toValue(schema: ParameterReference | undefined, cell: Cell): unknown {
  const branches = [schema, ...(schema?.anyOf ?? [])];
  const types = branches.flatMap((branch) => branch?.type ?? []);
  const listed = branches.flatMap((branch) => branch?.enum ?? []);
  // A spreadsheet takes 16:9 for a time of day.
  const isRatio =
    schema?.means?.includes("aspect_ratio") || listed.some((one) => /^\d+:\d+$/.test(`${one}`));
  const takesPlain = isRatio
    ? `${Object(cell).plain}`.includes(":")
    : types.some((type) => /^(number|integer)$/.test(type));
  const given = (takesPlain && cell instanceof ShownCell && cell.plain) || `${cell}`;
  const text = isRatio ? given.replace(/^0?(\d+):0?(\d+)(:00)?$/, "$1:$2") : given;
  const allowed = listed.find((one) => String(one).toLowerCase() === text.toLowerCase());
  if (allowed !== undefined) return allowed;
  const mayBe = (...names: string[]): boolean =>
    !schema || names.some((name) => types.includes(name));
  if (mayBe("boolean") && /^(true|false)$/i.test(text)) return /^t/i.test(text);
  // "1,000" could be a thousand or one, so a decimal comma is read only where it cannot be both.
  if (mayBe("number", "integer") && /^-?\d+(\.\d+|,\d{1,2})?(e[+-]?\d{1,2})?$/i.test(text))
    return Number(text.replace(",", "."));
  if (mayBe("array", "object") && /^[[{]/.test(text)) {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  }
  // An accent can be saved in two ways. A file's name must stay as it is.
  if (!types.includes("array")) return schema?.reference ? text : text.normalize();
  return text
    .split(/\s*[|\n]\s*/)
    .filter(Boolean)
    .map((item) => toValue({ reference: schema?.reference, ...schema?.items }, item));
}

/** Puts a `file:` URL in place of each path where the model takes a link. A path may start from any of `folders`. */
export function locateFiles(
  schema: ParameterReference | undefined,
  value: unknown,
  folders: string[],
): unknown {
  const takesFile = schema?.reference !== undefined && schema.reference !== "task";
  if (Array.isArray(value))
    return value.map((item) => locateFiles(takesFile ? schema : schema?.items, item, folders));
  if (typeof value === "object" && value !== null) {
    const members = Object.entries(value).map(([name, member]) => [
      name,
      locateFiles(takesFile ? schema : schema?.properties?.[name], member, folders),
    ]);
    return Object.fromEntries(members);
  }
  if (!takesFile || typeof value !== "string" || /^(https?|data):/i.test(value)) return value;
  const path = value.startsWith("file:")
    ? new URL(value)
    : folders.map((folder) => resolve(folder, value)).find((one) => existsSync(one));
  if (path) return { $file: typeof path === "string" ? pathToFileURL(path).href : path.href };
  // Some fields also take a voice's id, or base64.
  if (/\.\w{2,4}$/.test(value)) throw new UsageError(`There is no file ${value}.`);
  return value;
}

/** Opens the files that `locateFiles` has found, each once. */
export async function openFiles<T>(
  value: T,
  opened = new Map<string, Promise<Blob>>(),
): Promise<T> {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value))
    return (await Promise.all(value.map((item) => openFiles(item, opened)))) as T;
  if ("$file" in value) {
    const url = String(value.$file);
    if (!opened.has(url)) opened.set(url, fileFromPath(new URL(url)));
    return (await opened.get(url)) as T;
  }
  const members = Object.entries(value).map(async ([name, member]) => [
    name,
    await openFiles(member, opened),
  ]);
  return Object.fromEntries(await Promise.all(members));
}
