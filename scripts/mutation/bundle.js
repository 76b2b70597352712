// Bundles the tests that `npm run mutate` runs with the source that Stryker has prepared.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const INCLUDED =
  /^(purchase|orders|journal|sql|router|ai-sdk|jobs|server|tasks|tools|pricing\/(?!engine)).*\.test\.ts$/;
/** These take seconds. */
const EXCLUDED = /simulation|large-batches|shared-reads|journal\/stored/;
const STAND_IN = "./scripts/mutation/vitest.js";

const entry = readdirSync("test", { recursive: true })
  .filter((file) => INCLUDED.test(file) && !EXCLUDED.test(file))
  .map((file) => `await describeFile("${file}", () => import("./test/${file}"));`);

const plugin = {
  name: "tests",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^vitest$/ }, () => ({ path: STAND_IN, external: true }));
    onResolve({ filter: /^(?:[^.]|\.\/scripts)/ }, ({ path }) =>
      path.startsWith("evolink-sdk") ? undefined : { external: true },
    );
    // Tests find their fixtures from their own address.
    onLoad({ filter: /\/test\/.*\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8").replaceAll(
        "import.meta.url",
        JSON.stringify(pathToFileURL(path)),
      ),
    }));
  },
};

await build({
  stdin: {
    contents: [`import { describeFile } from "vitest";`, ...entry].join("\n"),
    resolveDir: resolve(),
  },
  bundle: true,
  format: "esm",
  platform: "node",
  tsconfig: "tsconfig.json",
  outfile: "tests.js",
  plugins: [plugin],
});
