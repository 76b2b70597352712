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
  let members = "";
  for (const name of Object.keys(value).sort())
    if (value[name] !== undefined)
      members += `${members && ","}${JSON.stringify(name)}:${sortedJson(value[name])}`;
  return `{${members}}`;
}

/** As `Array.prototype.flatMap`, which is slow in V8. For code that every request passes. */
export function flatMap<T, R>(
  items: readonly T[],
  expand: (item: T, index: number) => readonly R[],
): R[] {
  const all: R[] = [];
  items.forEach((item, index) => {
    for (const part of expand(item, index)) all.push(part);
  });
  return all;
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

/** A pure function of one key that remembers up to 256 results. */
export function memoize<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    const remembered = known.get(key);
    if (remembered !== undefined) return remembered;
    if (known.size >= 256) known.clear();
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}
