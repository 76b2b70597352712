// Packs the model references for the build, without loss. They stay JSON text, which loads several
// times faster than an object literal. gzip looks back only 32 kB, so like is put beside like, and
// the parameters' most common phrases are shortened to `~0`, `~1` and so on.

/** A key, with the start of its value. */
const PHRASE = /[,{]?"\w+":(true|"(string|integer|boolean|array)"|\["|"|\{)?/g;
const CODES = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

export function pack(references) {
  // The null keeps the place of `params` among the keys.
  const heads = references.map(({ rules, routing, ...head }) => ({
    ...head,
    docs: head.docs?.replace(head.id, "<id>"),
    params: null,
  }));
  const conditions = references.map(({ rules, routing }) => ({ rules, routing }));
  const lines = references.map(({ params }) => JSON.stringify(params));
  // A tilde in the data is escaped, so that it cannot be taken for a code.
  const json = lines.join("\n").replaceAll("~", "\\u007e");
  const savings = {};
  for (const phrase of json.match(PHRASE))
    savings[phrase] = (savings[phrase] ?? 0) + phrase.length - 2;
  const phrases = Object.keys(savings)
    .sort((a, b) => savings[b] - savings[a])
    .slice(0, CODES.length);
  const shorten = (phrase) =>
    phrases.includes(phrase) ? `~${CODES[phrases.indexOf(phrase)]}` : phrase;
  return {
    models: JSON.stringify([heads, conditions]),
    codes: CODES,
    phrases,
    params: json.replace(PHRASE, shorten),
  };
}

/** Its source goes into the build, so it may use nothing outside itself. */
export function unpack({ models, codes, phrases, params }) {
  const lines = params.split("\n");
  const expand = (code) => phrases[codes.indexOf(code[1])];
  const [heads, conditions] = JSON.parse(models);
  return heads.map((model, index) => {
    Object.assign(model, conditions[index]);
    if (model.docs) model.docs = model.docs.replace("<id>", model.id);
    let parsed;
    // Parsed on first use, since most programs use few models.
    const get = () => {
      parsed ??= JSON.parse(lines[index].replace(/~./g, expand));
      return parsed;
    };
    return Object.defineProperty(model, "params", { get });
  });
}
