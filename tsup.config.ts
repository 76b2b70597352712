import { readFileSync } from "node:fs";
import { defineConfig } from "tsup";

const ENTRIES = ["batch", "tools", "account-mcp", "testing", "node"];
const entry = {
  index: "src/index.ts",
  pricing: "src/pricing/engine/index.ts",
  ...Object.fromEntries(ENTRIES.map((name) => [name, `src/${name}/index.ts`])),
};

export default defineConfig({
  // The evaluator is an entry only to get a chunk of its own, which a bundler can take without zod and decimal.js.
  entry: { ...entry, evaluator: "src/pricing/engine/expression.ts" },
  format: "esm",
  target: "es2022",
  platform: "neutral",
  external: [/^node:/],
  removeNodeProtocol: false,
  dts: { entry, compilerOptions: { stripInternal: true } },
  esbuildPlugins: [
    {
      // JSON.parse reads the catalog several times faster than an engine compiles it as an object literal.
      name: "json-as-text",
      setup: (build) =>
        build.onLoad({ filter: /\.json$/ }, ({ path }) => {
          const text = JSON.stringify(JSON.parse(readFileSync(path, "utf8")));
          return {
            contents: `export default /* @__PURE__ */ JSON.parse(${JSON.stringify(text)});`,
            loader: "js",
          };
        }),
    },
  ],
  sourcemap: true,
  clean: true,
  // npm prints a package's file name, or its JSON, on the same stream.
  silent: true,
});
