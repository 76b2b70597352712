// Packs the model references for the build, without loss. They stay JSON text, which loads several
// times faster than an object literal. gzip looks back only 32 kB, so like is put beside like, and
// the most common phrases are shortened to `~0`, `~1` and so on.

/** A key, with the start of its value. */
const PHRASE = /[,{]?"\w+":(true|"(string|integer|boolean|array)"|\["|"|\{)?/g;
const CODES = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

export function pack(references) {
  const columns = [
    references.map(({ params, rules, routing, ...head }) => ({
      ...head,
      docs: head.docs?.replace(head.id, "<id>"),
    })),
    references.map(({ params }) => params),
    references.map(({ rules, routing }) => ({ rules, routing })),
  ];
  // A tilde in the data is escaped, so that it cannot be taken for a code.
  const json = JSON.stringify(columns).replaceAll("~", "\\u007e");
  const savings = {};
  for (const phrase of json.match(PHRASE))
    savings[phrase] = (savings[phrase] ?? 0) + phrase.length - 2;
  const phrases = Object.keys(savings)
    .sort((a, b) => savings[b] - savings[a])
    .slice(0, CODES.length);
  const shorten = (phrase) =>
    phrases.includes(phrase) ? `~${CODES[phrases.indexOf(phrase)]}` : phrase;
  return { codes: CODES, phrases, text: json.replace(PHRASE, shorten) };
}

/** Its source goes into the build, so it may use nothing outside itself. */
export function unpack({ codes, phrases, text }) {
  const json = text.replace(/~./g, (code) => phrases[codes.indexOf(code[1])]);
  const [heads, params, conditions] = JSON.parse(json);
  return heads.map((head, index) => {
    if (head.docs) head.docs = head.docs.replace("<id>", head.id);
    return Object.assign(head, { params: params[index] }, conditions[index]);
  });
}
