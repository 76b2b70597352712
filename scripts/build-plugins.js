// What the build does to make the SDK smaller and faster. `npm run test:built` tests the result.
import { readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import * as zod from "zod/mini";
import { pack, unpack } from "./pack-references.js";

const read = (path) => readFileSync(path, "utf8");

/** A plugin that gives the files matching `filter` other contents. */
const rewrite = (name, filter, change) => ({
  name,
  setup: (plugin) => plugin.onLoad({ filter }, ({ path }) => ({ contents: change(read(path)) })),
});

/** Makes each replacement in turn. One that an update has made stale fails the build. */
function patch(code, ...replacements) {
  return replacements.reduce((text, [pattern, replacement]) => {
    const patched = text.replace(pattern, replacement);
    if (patched === text) throw new Error(`${pattern} no longer changes anything.`);
    return patched;
  }, code);
}

const packedReferences = rewrite("packed-references", /catalog.bundled\.ts$/, () => {
  const references = ["image", "video", "audio"].flatMap((kind) =>
    JSON.parse(read(`src/catalog/data/${kind}.json`)),
  );
  return `export const BUNDLED = /* @__PURE__ */ (${unpack})(${JSON.stringify(pack(references))});`;
});

/** ky as it runs where there is no AbortController. Its signal would never fire, and is slow to follow. */
const kyWithoutSignal = rewrite(
  "ky-without-signal",
  /ky.distribution.core.constants\.js$/,
  (code) => patch(code, [/(?<=supportsAbortController = ).*;/, "false;"]),
);

/** decimal.js with only the methods that the source uses. No bundler can shake a prototype. */
const smallDecimal = rewrite("small-decimal", /decimal\.mjs$/, (code) => {
  const used = read("src/core/decimal.ts").match(/(?<=^ {2})\w+(?=\()/gm);
  const internal = ["clone", "config", "isFinite", "isZero", "toString", "valueOf"];
  const kept = new RegExp(`\\.(${[...used, ...internal].join("|")}) =`);
  const ifKept = (statement, names) => (kept.test(names) ? statement : "");
  return patch(
    code,
    // Methods, and then static methods. Each may have two names.
    [/^((?:P\.\w+ = )+)function.*?^};/gms, ifKept],
    [/^ {2}((?:Decimal\.(?!prototype)[a-z]\w* = )+)\w+;/gm, ifKept],
    // A thousand digits each of ln(10) and pi.
    [/^(LN10|PI) = new .*|^ {2}(LN10|PI)(_PRECISION)? = .*/gm, ""],
    // Hexadecimal, binary and octal text, which is then refused like any other non-number.
    [/^ {2}if \(isHex\.test.*?^}/ms, "throw Error(invalidArgument + str); }"],
  );
});

/** zod as one module with only the exports that the source uses. Its namespaces would defeat tree shaking. */
const smallZod = {
  name: "small-zod",
  setup: (plugin) => {
    plugin.onResolve({ filter: /^zod\// }, () => ({ path: "zod", namespace: "small-zod" }));
    plugin.onLoad({ filter: /./, namespace: "small-zod" }, async () => {
      const sources = readdirSync("src", { recursive: true }).filter((name) =>
        name.endsWith(".ts"),
      );
      const text = sources.map((name) => read(`src/${name}`)).join();
      const used = new Set(text.match(/(?<=\bz\s*\.)\w+(?=[(<])|(?<=instanceof z\.)\w+/g));
      const iso = [...new Set(text.match(/(?<=\bz\s*\.iso\s*\.)\w+/g))];
      const contents = `
        export { ${Object.keys(zod).filter((name) => used.has(name))} } from "zod/mini";
        export { default } from "zod/v4/locales/en.js";
        import { ${iso} } from "./node_modules/zod/v4/mini/iso.js";
        export const iso = { ${iso} };`;
      const { outputFiles } = await build({
        stdin: { contents, resolveDir: "." },
        bundle: true,
        format: "esm",
        pure: ["BigInt"],
        write: false,
      });
      // Only toJSONSchema needs these, so they are marked for a bundler to drop.
      const marked = patch(
        outputFiles[0].text,
        [/formatContributor\(/g, "/* @__PURE__ */ $&"],
        [
          /^.*__zod_globalRegistry.*\nvar globalRegistry = .*/m,
          "var globalRegistry = /* @__PURE__ */ registry();",
        ],
      );
      return { contents: marked };
    });
  },
};

export const plugins = [packedReferences, kyWithoutSignal, smallDecimal, smallZod];
