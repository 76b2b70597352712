import { readFileSync, rmSync } from "node:fs";
import { defineConfig } from "tsup";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
const addOns = Object.keys(exports).flatMap((path) => /^\.\/([\w-]+)$/.exec(path)?.[1] ?? []);
const entry = {
  ...Object.fromEntries(addOns.map((name) => [name, `src/${name}/index.ts`])),
  index: "src/index.ts",
  pricing: "src/pricing/engine/index.ts",
};

// Silent, since npm prints a package's file name, or its JSON, on the same stream.
const common = { target: "es2022", removeNodeProtocol: false, silent: true };

// The three builds run at once, so none of them may clean.
rmSync("dist", { recursive: true, force: true });

export default defineConfig([
  {
    ...common,
    // The evaluator is an entry only to get a chunk of its own, which a bundler can take by itself.
    entry: { ...entry, evaluator: "src/pricing/engine/expression.ts" },
    format: "esm",
    dts: { entry, compilerOptions: { stripInternal: true } },
  },
  {
    ...common,
    entry,
    format: "cjs",
    splitting: true,
    outDir: "dist/cjs",
    outExtension: () => ({ js: ".js" }),
    // These have no CommonJS build.
    noExternal: [/^(@noble\/hashes|image-meta|p-limit|zod\/v4\/locales)\b/],
    metafile: true,
  },
  {
    ...common,
    entry: { cli: "src/cli/main.ts" },
    format: "esm",
    external: ["evolink-sdk"],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
    metafile: true,
  },
]);
