/** A JSON object whose members have not been checked yet. */
export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An own member. Names come from users and from the wire, so `constructor` must not find anything. */
export function own<T>(
  record: Readonly<Record<string, T>> | undefined,
  name: string,
): T | undefined {
  return record && Object.hasOwn(record, name) ? record[name] : undefined;
}

/** The value at a dotted path, such as `model_params.speed`. */
export function valueAt(root: unknown, path: string): unknown {
  return path
    .split(".")
    .reduce((value, name) => (isObject(value) ? own(value, name) : undefined), root);
}

/** The parsed text, or `undefined` if it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON with sorted keys: equal data gives equal bytes, in any process. */
export function sortedJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(sortedJson).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  const members = Object.keys(value)
    .sort()
    .filter((name) => value[name] !== undefined)
    .map((name) => `${JSON.stringify(name)}:${sortedJson(value[name])}`);
  return `{${members.join(",")}}`;
}

/** An object without its undefined members. */
export function defined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}

/** A string or number from an answer, as text. Anything else is empty. */
export function toText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** A function that makes its value on the first call, and then remembers it. */
export function once<T>(make: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

/** A list in pieces of `size`. */
export function chunk<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/** Sets a value, and drops the oldest once there are more than `most`. */
export function setWithin<V>(map: Map<string, V>, key: string, value: V, most: number): true {
  if (map.set(key, value).size > most) map.delete(map.keys().next().value ?? "");
  return true;
}

/** The model that a request's body names. */
export function modelOf(body: string | undefined): string | null {
  return toText(Object(parseJson(body ?? "")).model) || null;
}
